package dev.txn.cli.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A total whose merge rule does not fit its aggregate is named, by check and by the first run. */
class MergeWarningTest extends InFolder {
  private void totals(String sql, String merge) throws IOException {
    pipeline(
        IDS.replace("id: bigint", "k: varchar, client: varchar, size: bigint")
            + """
            steps:
              daily: select k, count(distinct client) as clients, sum(size) as bytes from batch group by k
            outputs:
              totals: {type: state, key: [k], merge: {%s}, sql: "%s"}
            """
                .formatted(merge, sql));
    write("in/1", "{\"k\":\"a\",\"client\":\"c\",\"size\":1}\n");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          select k, count(*) as hits, sum(size) as bytes from batch group by k  | hits: sum    | "bytes" comes from sum() but has no rule
          select k, count(distinct client) as n from batch group by all         | n: sum       | "n" comes from count(distinct)
          select k, round(avg(size), 2) as n from batch group by k              | n: sum       | "n" comes from avg()
          select k, sum(size) / count(*) as n from batch group by k             | n: sum       | "n" comes from a formula
          select k, max(size) as n from batch group by k                        | n: sum       | merge: {n: max}
          from daily                                                            | bytes: sum, clients: sum | "clients" comes from count(distinct)
          with d as (from daily) select k, sum(clients) as n from d group by k  | n: sum       | "n" comes from count(distinct)
          select k, d.bytes::bigint as n, 1 as one from (from daily) d          | one: sum     | "n" comes from sum()
          """)
  void aRuleThatDoesNotFitIsNamed(String sql, String merge, String warning) throws IOException {
    totals(sql, merge);
    txn("check").exits(0).says(warning);
    txn("run", "--quiet").exits(0).says(warning);
    assertThat(txn("run", "--quiet").exits(0).err()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          select k, count(*) as hits, coalesce(sum(size), 0) / 1024 as kib from batch group by k | hits: sum, kib: sum
          select k, min(size) as low, max(size) as high, any_value(client) as c from batch group by k | low: min, high: max
          select k, count(distinct client) as n, count(*) as peak from batch group by k         | n: last, peak: max
          select * exclude (clients) from daily                                                 | bytes: sum
          select k, size from batch                                                             | size: sum
          """)
  void aRuleThatFitsOrWasChosenIsNot(String sql, String merge) throws IOException {
    totals(sql, merge);
    assertThat(txn("check").exits(0).err()).doesNotContain("comes from");
  }
}
