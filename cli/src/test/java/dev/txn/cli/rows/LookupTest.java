package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LookupTest extends InFolder {
  private static final String JOINING =
      IDS
          + """
          lookups:
            tiers: {type: csv, path: tiers.csv}
          outputs:
            out: {type: files, path: out, sql: select tier from batch join tiers using (id)}
          """;

  @BeforeEach
  void commitUnderTwoVersions() throws IOException {
    pipeline(JOINING);
    write("tiers.csv", "id,tier\n1,007\n");
    ids("in/a", 1);
    run();
    write("tiers.csv", "id,tier\n1,gold\n");
    ids("in/b", 1);
    run();
  }

  @Test
  void aReplayJoinsTheFileAsItWasThen() throws Exception {
    write("tiers.csv", "id,tier\n1,later\n");
    shell("rm out/*");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(linesIn("out")).containsExactly("{\"tier\":\"007\"}", "{\"tier\":\"gold\"}");
  }

  @Test
  void aCorrectedLookupIsTakenOnRequestAndFromThenOn() throws IOException {
    txn("replay", "--txid", "1", "--current-lookups", "--yes").exits(0);
    write("tiers.csv", "id,tier\n1,later\n");
    assertThat(txn("replay", "--txid", "1", "--print", "--output", "out").exits(0).out())
        .isEqualTo("{\"tier\":\"gold\"}\n");
  }

  @Test
  void aPreparedTransactionKeepsItsVersionAndTheRunSaysSo() throws Exception {
    ids("in/c", 1);
    write("out/p-0000000003.jsonl", "in the way");
    txn("run").exits(1);
    shell("rm out/*3.jsonl");
    write("tiers.csv", "id,tier\n1,later\n");
    run().says("before the lookup \"tiers\" changed", "txn replay --txid 3.. --current-lookups");
    assertThat(linesIn("out")).endsWith("{\"tier\":\"gold\"}");
  }

  @Test
  void aCopyThatIsPrunedOrDamagedIsNeverGuessedAt() throws IOException {
    txn("prune", "--before", "2", "--yes").exits(0);
    txn("replay", "--txid", "1").exits(3).says("tiers.csv has changed", "--current-lookups");
    Files.writeString(filesIn(".txn/p/lookups").get(0), "garbage");
    txn("replay", "--txid", "2").exits(0).says("has these rows already");
  }

  @Test
  void aBadLookupFailsWhateverOnBadRecordSays() throws IOException {
    pipeline(
        JOINING.replace("tiers.csv}", "tiers.csv, columns: {id: bigint, tier: varchar}}")
            + "on_bad_record: reject\n");
    write("tiers.csv", "id,tier\nx,gold\n");
    txn("run").exits(2).says("lookup \"tiers\": tiers.csv:2: column \"id\"");
    write("tiers.csv", "");
    ids("in/c", 1);
    txn("run").exits(2).says("tiers.csv is empty");
    Files.delete(folder.resolve("tiers.csv"));
    txn("check").exits(2).says("pipeline.yaml:6:3", "no such file");
  }

  @Test
  void otherFormatsKeepTheirValuesExactly() throws IOException {
    write("prices.jsonl", "{\"id\":1,\"price\":1234567890.123456789}\n");
    pipeline(
        IDS.replace("name: p", "name: q")
            + """
            lookups:
              prices: {type: jsonl, path: prices.jsonl}
            outputs: {out: {type: files, path: pq, format: parquet, sql: from prices}}
            """);
    run();
    pipeline(
        IDS.replace("name: p", "name: r")
            + """
            lookups:
              prices: {type: parquet, path: pq/q-0000000001.parquet}
            outputs: {out: {type: stdout, sql: select price from prices}}
            """);
    assertThat(run().out().lines()).containsOnly("{\"price\":1234567890.123456789}").hasSize(2);
  }
}
