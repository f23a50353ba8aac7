package dev.txn.cli.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The last row of a key is the last in the batch, however DuckDB arranges a join. */
class RowOrderTest extends InFolder {
  private void runWith(String path, String settings) throws IOException {
    prepare(path, settings);
    run();
  }

  private void prepare(String path, String settings) throws IOException {
    write("names.csv", "v,name\na,A\nb,B\n");
    write("in/t/1.csv", "id,v\n1,x\n1,a\n2,a\n2,b\n3,a\n3,b\n3,a\n");
    pipeline(
        "coordinator: {type: files, settle: 0s, path: '"
            + path
            + "'}\nemitter: {type: csv}\nlookups: {names: {type: csv, path: names.csv}}\n"
            + settings);
  }

  private static String keyed(String sql) {
    return "outputs:\n  out: {type: state, key: id, sql: \"" + sql + "\"}\n";
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "from batch left join names using (v)",
        "select b.*, n.name from names n, batch b where n.v = b.v",
        "with j(id, v) as (select id, v from batch join names using (v)) from j",
        "with j as materialized (from batch join names using (v)) from j",
        "with j as (from batch join names using (v)) select id, v, 1.50 as f from j",
        "from (from (from batch where id > 0) natural join names)",
        "from batch where v in (select v from names)",
        "select *, (select name from names where names.v = batch.v) as name from batch",
        "select *, count(*) over (partition by v) as n from batch",
        "select *, rank() over (order by v desc) as n from batch",
        "select id, v from batch v left join names using (v) limit 99",
        "select distinct * from batch",
        "select distinct id, v from batch left join names using (v) limit 99",
        "select distinct id, v, count(*) > 0 from batch group by id, v",
        "select id, v, count(*) as n from batch group by all",
        "with g as (select id, v from batch group by 1, 2) from g join names using (v)",
        "from batch order by id desc",
        "select distinct id, v from batch order by 1",
        "with n as (select id, count(*) from batch group by id), j as (from batch) from n join j"
            + " using (id)",
        "with t as (select count(name) as n from batch join names using (v)) from batch, t",
        "select *, rank() over (partition by id order by id) as n from batch",
        "select id, v from batch group by id, v order by id"
      })
  void aQueryKeepsTheOrderOfTheBatch(String sql) throws IOException {
    runWith("in/t/*", keyed(sql));
    assertThat(query("select id, v from out order by id")).containsExactly("1,a", "2,b", "3,a");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "steps: {j: from stream.t left join names using (v)}",
        "steps: {j: select distinct * from stream.t left join names using (v)}",
        "steps: {j: from stream.t}\nstreams: {t: {sql: from batch left join names using (v)}}"
      })
  void soDoStepsAndStreams(String settings) throws IOException {
    runWith("in/{stream}/*", settings + "\n" + keyed("from j"));
    assertThat(query("from out order by id")).containsExactly("1,a,A", "2,b,B", "3,a,A");
  }

  @Test
  void anOrderOfTheUsersOwnStays() throws IOException {
    runWith("in/t/*", keyed("select id, v from batch left join names using (v) order by v"));
    assertThat(query("from out order by id")).containsExactly("1,x", "2,b", "3,b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "select id, len(json_keys(to_json(b))) as n from batch b join names using (v)",
        "select id, len(concat(*columns(b.*))) as n from batch b join names using (v)",
        "select id, (select len(json_keys(to_json(batch)))) as n from batch",
        "select id, len(json_keys(j)) as n from batch b, (select to_json(b) as j)",
        "select 1 as id, count(*) as n from (select distinct on (columns(*)) * from batch) where id"
            + " = 3",
        "select 1 as id, count(*) as n from (select 1 from batch where id = 3 group by batch)",
        "select 1 as id, count(distinct v) as n from batch join names using (v)"
      })
  void noQuerySeesTheNumbersOfItsRows(String sql) throws IOException {
    runWith("in/t/*", keyed(sql));
    assertThat(query("select distinct n from out")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sql: from batch union from batch",
        "sql: from batch union from batch order by id",
        "sql: 'select id, v from batch union from batch order by 1'",
        "sql: from k join u using (id)}\n"
            + "steps: {k: select distinct id from batch, u: from batch union from batch",
        "sql: 'select id, to_json(b) as v from batch b join names using (v)'",
        "sql: select distinct * from batch, merge: {v: first}",
        "sql: from j}\nsteps: {j: from batch except from batch where id = 9"
      })
  void rowsOfAKeyThatDifferAreRefusedIfTheyHaveNoOrder(String settings) throws IOException {
    prepare("in/t/*", "outputs:\n  out: {type: state, key: id, " + settings + "}\n");
    txn("run").exits(1).says("have the key id = ", "no certain order", "order by");
  }

  @ParameterizedTest
  @ValueSource(strings = {"v", "1, 2"})
  void anOrderByMendsThat(String terms) throws IOException {
    runWith("in/t/*", keyed("select id, v from batch union from batch order by " + terms));
    assertThat(query("from out order by id")).containsExactly("1,x", "2,b", "3,b");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " rows unbounded preceding"})
  void aRunningTotalEndsWithTheLastRowOfItsWindow(String frame) throws IOException {
    runWith(
        "in/t/*",
        keyed(
            "select id, count(*) over (partition by id order by v desc"
                + frame
                + ") as v from batch"));
    assertThat(query("from out order by id")).containsExactly("1,2", "2,2", "3,3");
  }

  @Test
  void theKeyOfAnotherOutputChangesNothing() throws IOException {
    runWith(
        "in/t/*",
        keyed("select *, count(*) over (partition by v order by id) as n from batch")
            + "  other: {type: state, key: v}\n");
    assertThat(query("select id, v from out order by id")).containsExactly("1,a", "2,b", "3,a");
  }

  @Test
  void aStepKeepsItsWindowsOrderForTheOutputThatNeedsIt() throws IOException {
    runWith(
        "in/t/*",
        "steps: {s: 'select *, count(*) over (partition by id order by v desc) as n from batch'}\n"
            + keyed("select id, n from s")
            + "  other: {type: state, key: v, sql: from s}\n");
    assertThat(query("from out order by id")).containsExactly("1,2", "2,2", "3,3");
  }
}
