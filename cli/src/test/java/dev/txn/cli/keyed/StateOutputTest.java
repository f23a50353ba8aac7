package dev.txn.cli.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class StateOutputTest extends InFolder {
  private static final String SALES =
      """
      name: p
      coordinator: {type: files, path: in, settle: 0s, batch_files: 1}
      emitter: {type: csv, columns: {k: varchar, n: bigint}}
      outputs:
        totals:
          type: state
          sql: select k, n as total from batch
          key: [k]
          merge: {total: sum}
      """;

  private void commit(String... files) throws IOException {
    for (String rows : files) {
      write("in/" + (10 + filesIn("in").size()), "k,n\n" + rows.replace(" ", "\n") + "\n");
    }
    run();
  }

  private List<String> totals() {
    return query("from totals order by k");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 7, 1000})
  void everyRuleAgreesWithSqlOverAllRecordsAtAnyBatchSize(int filesPerBatch) throws IOException {
    List<String> texts =
        List.of("a", "a b", "a\\n", "a\\\"", "é", "😀", "\\uFFFD", "", "null", "[1,{:");
    List<String> times =
        List.of(
            "2026-01-01T00:00:00Z",
            "2026-01-01T00:00:00.5Z",
            "0001-01-01T00:00:00Z",
            "2026-01-01T00:00:00.25Z");
    Random random = new Random(7);
    for (int i = 10; i < 40; i++) {
      for (int row = 0; row < 5; row++) {
        append(
            "in/" + i,
            "{\"i\":%d,\"k\":%s,\"d\":%s,\"s\":%s,\"t\":\"%s\"}\n"
                .formatted(
                    i * 10 + row,
                    random.nextInt(9) == 0
                        ? "null"
                        : '"' + texts.get(random.nextInt(texts.size())) + '"',
                    random.nextInt(4) == 0 ? "null" : BigDecimal.valueOf(random.nextLong(), 9),
                    random.nextInt(4) == 0
                        ? "null"
                        : '"' + texts.get(random.nextInt(texts.size())) + '"',
                    times.get(random.nextInt(times.size()))));
      }
    }
    pipeline(
        """
        coordinator: {type: files, path: in, settle: 0s, batch_files: %d}
        emitter: {type: jsonl, columns: {i: bigint, k: varchar, d: "decimal(30,9)", s: varchar, t: timestamptz}}
        outputs:
          every: {type: state, key: [i]}
          merged:
            type: state
            sql: select k, d d1, d d2, d d3, s s1, s s2, s s3, s s4, t t1, t t2, t - to_years(i::int * 7) t3 from batch
            key: [k]
            merge: {d1: sum, d2: min, d3: max, s1: min, s2: max, s3: first, t1: min, t2: max, t3: min}
        """
            .formatted(filesPerBatch));
    run();
    assertThat(query("from merged order by k"))
        .hasSizeGreaterThan(10)
        .isEqualTo(
            query(
                "select k, sum(d), min(d), max(d), min(s), max(s), first(s order by i), last(s"
                    + " order by i), min(t), max(t), min(t - to_years(i::int * 7)) from every group"
                    + " by k order by k"));
  }

  @Test
  void everyTypeComesBackAsItWent() throws IOException {
    String values =
        "170141183460469231731687303715884105727::hugeint h, 1234567890.123456789::decimal(30,9) d,"
            + " 0.1::double f, 'nan'::double nan, true b, date '2026-01-31' dt, timestamp"
            + " '2026-01-31 01:02:03.000004' ts, time '01:02:03' tm, interval 90 minute iv,"
            + " '\\x00\\xFF'::blob bl, '{\"a\": [1.10]}'::json j, [1.50::decimal(5,2), null] l,"
            + " {'x': 'a,\"b'} st, '' e, null::varchar nu, 'x' || chr(13) || chr(10) crlf";
    pipeline(
        IDS
            + "outputs:\n  t:\n    type: state\n    key: [id]\n    sql: >\n      select id, "
            + values
            + " from batch\n");
    ids("in/a", 1);
    run();
    assertThat(txn("query", "from t", "--json").exits(0).out())
        .isEqualTo(txn("query", "select 1 id, " + values, "--json").exits(0).out());
  }

  @Test
  void aSumIsExactPastABigintAndAnOverflowStopsBeforeAnyOutputHasIt() throws IOException {
    pipeline(SALES);
    commit("a," + Long.MAX_VALUE, "a," + Long.MAX_VALUE);
    assertThat(totals()).containsExactly("a,18446744073709551614");
    pipeline(
        SALES.replace("n as", "170141183460469231731687303715884105727 as")
            + "  out: {type: files, path: out}\n");
    write("in/z", "k,n\na,1\n");
    txn("run").exits(1).says("\"total\" for the key \"a\" overflows hugeint");
    assertThat(filesIn("out")).isEmpty();
    assertThat(totals()).containsExactly("a,18446744073709551614");
    pipeline(SALES + "  out: {type: files, path: out}\n");
    run().says("staged again");
    assertThat(totals()).containsExactly("a,18446744073709551615");
  }

  @Test
  void totalsMoveOnlyWithTheCommit() throws IOException {
    pipeline(SALES + "  out: {type: files, path: out}\n");
    commit("a,1");
    Path obstacle = write("out/p-0000000002.jsonl", "");
    write("in/z", "k,n\na,2\n");
    txn("run").exits(1);
    assertThat(totals()).containsExactly("a,1");
    txn("skip", "--txid", "2", "--yes").exits(0).says("totals: lacks it");
    Files.delete(obstacle);
    write("in/zz", "k,n\na,4\n");
    run();
    txn("replay", "--txid", "2").exits(2).says("txn replay --txid 2..");
    txn("replay", "--txid", "2..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,7");
  }

  @Test
  void wrongSqlIsPutRightAfterTheSourceIsGoneAndEndsAsACleanRunWould() throws Exception {
    String right =
        """
        name: p
        coordinator: {type: tail, path: "logs/*", settle: 0s}
        emitter: {type: csv, columns: {k: varchar, n: bigint}}
        steps:
          sales: from batch where n > 0
        outputs:
          out: {type: files, path: out, sql: from sales}
          totals: {type: state, sql: 'select k, sum(n) total, max(n) newest from sales group by k', key: [k], merge: {total: sum}}
        """;
    List<String> days = List.of("k,n\na,1\nb,2\n", "a,-5\nc,-1\nb,3\n", "d,-1\n", "a,4\n");
    Map<String, Object> results = new HashMap<>();
    for (String way : List.of("clean", "repaired")) {
      shell("rm -rf .txn out logs");
      for (int day = 0; day < days.size(); day++) {
        pipeline(day > 0 && way.equals("repaired") ? right.replace("n > 0", "n < 4") : right);
        append("logs/log", days.get(day));
        run();
      }
      shell("rm -r logs");
      pipeline(right);
      if (way.equals("repaired")) {
        txn("replay", "--txid", "2..", "--dry-run")
            .exits(3)
            .says("totals: would lose 2 rows and gain 0", "- {\"k\":\"a\",\"total\":-5");
        txn("replay", "--txid", "2..3", "--yes").exits(0);
        txn("replay", "--txid", "2..", "--yes").exits(0);
      }
      results.put(way, List.of(filesIn("out"), linesIn("out"), totals()));
      txn("verify").exits(0);
    }
    assertThat(results.get("repaired")).isEqualTo(results.get("clean"));
    assertThat(totals()).containsExactly("a,5,4", "b,5,3");
  }

  @Test
  void withoutUndoOnlyAReplayFromTheStartWorks() throws IOException {
    pipeline(SALES + "keep: {undo: 0s}\n");
    commit("a,1", "a,2");
    pipeline(SALES.replace("n as", "-n as"));
    txn("replay", "--txid", "2..", "--yes")
        .exits(2)
        .says("past keep.undo", "txn replay --txid 1..");
    txn("rewind", "--to", "1", "--yes").exits(2).says("keep.undo");
    assertThat(totals()).containsExactly("a,3");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,-3");
  }

  @Test
  void undoGoesByAgeAndByPrune() throws IOException {
    pipeline(SALES);
    commit("a,1", "a,2");
    txn("prune", "--before", "2", "--yes").exits(0);
    assertThat(filesIn(".txn/p/undo")).hasSize(1);
    pipeline(SALES + "keep: {undo: 1ms}\n");
    run();
    assertThat(filesIn(".txn/p/undo")).isEmpty();
    assertThat(inspect().get("undo_from").isNull()).isTrue();
  }

  @Test
  void damagedUndoIsNeverBelievedAndLeavesAWayOut() throws IOException {
    pipeline(SALES);
    commit("a,1", "a,2");
    Files.writeString(filesIn(".txn/p/undo").get(1), "garbage");
    pipeline(SALES.replace("n as", "-n as"));
    txn("replay", "--txid", "2", "--yes").exits(1).says("cannot use the undo", "txn skip --txid 2");
    txn("verify").exits(3).says("a replay was interrupted");
    txn("skip", "--txid", "2", "--yes").exits(0).says("the rest of the replay");
    run().says("half changed", "txn replay --txid 2..");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,-3");
    assertThat(run().err()).isEmpty();
  }

  @Test
  void doublesAddUpAsInSql() throws IOException {
    pipeline(SALES.replace("n: bigint", "n: double"));
    commit("a,0.1 b,1", "a,0.2 b,NaN", "b,1");
    assertThat(totals()).containsExactly("a,0.30000000000000004", "b,nan");
  }

  @Test
  void minTakesTheLaterOfTwoEqualValuesAsSqlDoes() throws IOException {
    pipeline(SALES.replace("n: bigint", "n: double").replace("total: sum", "total: min"));

    commit("a,0.0 a,-0.0 b,0.0", "b,-0.0");

    assertThat(totals()).containsExactly("a,-0.0", "b,-0.0");
  }

  @Test
  void aKeyWhoseNewTypeIsSpeltOtherwiseIsRefused() throws IOException {
    pipeline(SALES.replace("select k,", "select k::date k,"));
    commit("2026-01-31,1");
    pipeline(SALES.replace("select k,", "select k::timestamp k,"));
    write("in/z", "k,n\n2026-01-31,1\n");
    txn("run").exits(1).says("would split its rows");
  }

  @Test
  void columnsMayComeGoAndWiden() throws IOException {
    pipeline(SALES.replace("k, n as total", "k::int k, n as total, 'old' gone"));
    commit("1,1 2,1");
    pipeline(SALES.replace("k, n as total", "k, (n / 2)::decimal(9,2) as TOTAL, 'new' added"));
    commit("1,1 x,1");
    assertThat(totals()).containsExactly("1,1.50,old,new", "2,1.00,old,", "x,0.50,,new");
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(totals()).containsExactly("1,1,old", "2,1,old");
  }

  @Test
  void aNewOutputIsFilledFromThePastEvenIfItsNameWasAnothersBefore() throws IOException {
    pipeline(SALES.substring(0, SALES.indexOf("    key:")).replace("type: state", "type: stdout"));
    commit("a,1");
    pipeline(SALES);
    run();
    assertThat(totals()).isEmpty();
    commit("a,2");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,3");
  }

  @Test
  void anotherNameKeyOrMergeWaitsForAdopt() throws IOException {
    pipeline(SALES.replace("totals", "sums"));
    commit("a,1", "a,2");
    pipeline(SALES);
    txn("run").exits(2).says("txn adopt");
    txn("adopt", "--yes").exits(0).says("is now called");
    assertThat(totals()).containsExactly("a,3");
    pipeline(SALES.replace("total: sum", "total: max"));
    txn("run").exits(2).says("now has key [k] and merge {total: max}");
    txn("adopt", "--yes").exits(0);
    txn("replay", "--txid", "2..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,2");
    pipeline(SALES.replace("[k]", "[k, n]").replace("k, n as", "k, n, n as"));
    txn("adopt", "--yes").exits(0).says("The 1 rows", "are deleted");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(totals()).containsExactly("a,1,1", "a,2,2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "key: [k]|key: [nope]|no column \"nope\" for its key",
        "total: sum|nope: sum|no column \"nope\" for its merge",
        "total: sum|k: sum|is part of the key",
        "total: sum|total: avg|cannot be \"avg\"",
        "n as total|k as total|cannot take the sum of \"total\", which is varchar",
        "totals:|rejects:|could not tell"
      })
  void aWrongKeyOrMergeIsRefusedWithItsPlace(String from, String to, String message)
      throws IOException {
    pipeline(SALES.replace(from, to));
    txn("run").exits(2).says("pipeline.yaml:", message);
  }
}
