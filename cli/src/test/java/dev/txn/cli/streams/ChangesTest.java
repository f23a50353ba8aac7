package dev.txn.cli.streams;

import static dev.txn.cli.streams.ScriptedSource.fields;
import static dev.txn.cli.streams.ScriptedSource.stream;
import static dev.txn.cli.streams.ScriptedSource.together;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A stream of changes, which no built-in source gives. */
class ChangesTest extends InFolder {
  private static final String SOURCE =
      """
      name: p
      coordinator: {type: scripted, opaque: true}
      emitter: {type: scripted}
      """;
  private static final String MIRROR = "outputs:\n  mirror: {type: state, table: \"{stream}\"%s}\n";
  private List<Collector.StreamBody> script;

  @BeforeEach
  void install() throws IOException {
    script = ScriptedSource.install(this);
  }

  /** Each row is id, v and _op. */
  private static Collector.StreamBody changes(String... rows) {
    boolean truncates = Stream.of(rows).anyMatch(row -> row.endsWith("truncate"));
    return stream(
        new StreamBatch(
            "t",
            truncates ? StreamBatch.Kind.COMPLETE : StreamBatch.Kind.NEW,
            List.of("id"),
            fields("id", "v", "_op", "_lsn", "_committed_at"),
            true),
        Stream.of(rows).map(row -> row + ",0/1,noon").toArray(String[]::new));
  }

  private List<String> mirror() {
    return query("from mirror.t order by id");
  }

  @Test
  void aDeleteRemovesItsKeyAndTheColumnsOfChangesAreNotStored() throws IOException {
    pipeline(
        SOURCE
            + MIRROR.formatted("")
            + "  named: {type: state, key: id, sql: \"select *, _lsn as place from stream.t\"}\n");
    script.add(changes("1,a,insert", "2,b,insert", "3,c,insert", "3,,delete"));
    script.add(changes("1,,delete", "2,new,update", "9,,delete"));
    run();

    assertThat(txn("query", "from mirror.t").exits(0).out()).isEqualTo("id,v\n2,new\n");
    assertThat(txn("query", "from named").exits(0).out()).isEqualTo("id,v,place\n2,new,0/1\n");
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(mirror()).containsExactly("1,a", "2,b");
  }

  @Test
  void inAnyOtherStreamTheyAreOrdinaryColumns() throws IOException {
    pipeline(SOURCE + MIRROR.formatted(""));
    script.add(
        stream(
            new StreamBatch("t", StreamBatch.Kind.NEW, List.of("id"), fields("id", "_op")),
            "1,truncate",
            "2,delete"));
    run();

    assertThat(mirror()).containsExactly("1,truncate", "2,delete");
  }

  @Test
  void sqlThatDropsTheOpIsRefusedUnlessDeleteWhenIsSet() throws IOException {
    script.add(changes("1,a,insert", "2,b,insert", "2,,delete"));
    pipeline(SOURCE + MIRROR.formatted(", sql: \"select id, v from batch\""));
    assertThat(txn("run").says("its SQL drops _op", "delete_when").exit()).isNotZero();

    pipeline(SOURCE + MIRROR.formatted(", sql: \"select id, v from batch\", delete_when: v = 'x'"));
    assertThat(txn("run").says("does not hold for a delete").exit()).isNotZero();

    pipeline(
        SOURCE + MIRROR.formatted(", sql: \"select id, v from batch\", delete_when: v is null"));
    run();
    assertThat(mirror()).containsExactly("1,a");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        ", delete_when: _op = 'update' and v = 'x'",
        ", sql: \"select id, v, _op = 'delete' as gone from batch\", delete_when: gone"
      })
  void aDeleteNeverBecomesARow(String settings) throws IOException {
    script.add(changes("1,a,insert", "2,b,insert", "2,,delete"));
    pipeline(SOURCE + MIRROR.formatted(settings));
    run();
    assertThat(query("select id from mirror.t")).containsExactly("1");
  }

  @Test
  void anOutputWithoutAKeyIsALogThatATruncateDoesNotEmpty() throws IOException {
    pipeline(
        SOURCE
            + "outputs:\n"
            + "  log: {type: files, path: \"log/{stream}\"}\n"
            + "  last: {type: files, path: \"last/{stream}\", on_complete: replace}\n");
    script.add(changes("1,a,insert"));
    script.add(changes("2,b,insert", ",,truncate"));
    run();

    assertThat(linesIn("log"))
        .extracting(line -> parse(line).get("_op").asString())
        .containsExactly("insert", "insert", "truncate");
    assertThat(linesIn("last")).noneMatch(line -> line.contains("\"a\""));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        ", sql: from batch where id is not null",
        ", sql: \"select id, v from batch\", delete_when: v is null",
        "}\nstreams:\n  t: {sql: from batch where id is not null"
      })
  void onlyTheChangesAfterTheLastTruncateCountWhateverTheSqlMakesOfIt(String more)
      throws IOException {
    pipeline(SOURCE + MIRROR.formatted(more));
    script.add(changes("1,a,insert"));
    script.add(changes(",,truncate", "2,b,insert", ",,truncate"));
    run();
    assertThat(mirror()).isEmpty();

    script.add(changes("3,c,insert", ",,truncate", "4,d,insert", "4,e,update"));
    run();
    assertThat(mirror()).containsExactly("4,e");
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(mirror()).containsExactly("1,a");
  }

  @ParameterizedTest
  @ValueSource(strings = {"outputs", "streams"})
  void aTruncateAlsoCountsForAQueryThatNamesItsStream(String filtering) throws IOException {
    String where = " where id is not null";
    pipeline(
        SOURCE
            + (filtering.equals("streams") ? "streams: {t: {sql: from batch" + where + "}}\n" : "")
            + "outputs:\n  log: {type: files, path: log, sql: from stream.t}\n"
            + "  named: {type: state, key: id, sql: from stream.t"
            + (filtering.equals("outputs") ? where : "")
            + "}\n");
    script.add(changes("1,a,insert"));
    // More than one chunk, so that the batch is streamed.
    script.add(
        changes(
            Stream.concat(
                    Collections.nCopies(3000, "2,b,insert").stream(),
                    Stream.of(",,truncate", "3,c,insert"))
                .toArray(String[]::new)));

    run();

    assertThat(query("from named")).containsExactly("3,c");
    assertThat(query("select count(id) from log")).containsExactly("3002");
  }

  @Test
  void aTruncateAppliesEvenIfItsBatchEqualsTheLast() throws IOException {
    pipeline(SOURCE + MIRROR.formatted("") + "  log: {type: files, path: \"log/{stream}\"}\n");
    script.addAll(Collections.nCopies(2, changes(",,truncate", "1,a,insert")));
    run();

    assertThat(linesIn("log")).hasSize(4);
    assertThat(mirror()).containsExactly("1,a");
  }

  @Test
  void aQueryOverChangesAndOtherRowsKeepsItsRulesWhenOnlyTheOthersCome() throws IOException {
    pipeline(
        SOURCE
            + "outputs:\n"
            + "  both: {type: state, key: id, sql: from stream.t union all by name from"
            + " stream.u}\n");
    StreamBatch plain = new StreamBatch("u", StreamBatch.Kind.NEW, List.of(), fields("id", "v"));
    script.add(together(changes("1,a,insert"), stream(plain, "2,b")));
    script.add(stream(plain, "3,c"));
    run();

    assertThat(query("from \"both\" order by id")).containsExactly("1,a", "2,b", "3,c");
  }

  @Test
  void completeDoesNotMakeChangesAWholeTable() throws IOException {
    pipeline(SOURCE + "streams: {t: {complete: true}}\n" + MIRROR.formatted(""));
    script.add(changes("1,a,insert", "2,b,insert"));
    script.add(changes("2,c,update"));
    run();
    assertThat(mirror()).containsExactly("1,a", "2,c");
  }

  @Test
  void deleteWhenAddsToTheDeletesUnlessItChoosesAmongThem() throws IOException {
    pipeline(
        SOURCE
            + MIRROR.formatted(", delete_when: v = 'old'")
            + "  all: {type: state, table: \"{stream}\", delete_when: _op = 'delete' and id ="
            + " '3'}\n");
    script.add(changes("1,a,insert", "2,b,insert", "3,c,insert"));
    script.add(changes("1,old,update", "2,,delete"));
    run();
    assertThat(mirror()).containsExactly("3,c");
    assertThat(query("select id from \"all\".t order by id")).containsExactly("1", "2", "3");
  }

  @Test
  void anOutputThatATruncateDoesNotEmptyGetsTheChangesBeforeIt() throws IOException {
    pipeline(
        SOURCE
            + MIRROR.formatted(", on_complete: append")
            + "  named: {type: state, key: id, on_complete: append, sql: from stream.t}\n");
    script.add(changes("1,a,insert"));
    script.add(changes("2,b,insert", ",,truncate", "3,c,insert"));
    run();
    assertThat(mirror()).containsExactly("1,a", "2,b", "3,c");
    assertThat(query("from named order by id")).containsExactly("1,a", "2,b", "3,c");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "table: '{stream}', sql: from batch where v <> 'x'}",
        "table: '{stream}', key: v}",
        "table: '{stream}', sql: \"with a as (from batch where v <> 'x') select id, _op from a\"}",
        "table: '{stream}'}\nstreams: {t: {sql: from batch where v <> 'x'}}",
        "key: id, sql: from stream.t}\nstreams: {t: {sql: from batch where v <> 'x'}}",
        "key: id, sql: \"from stream.t join (values ('a'), ('b')) known(v) using (v)\"}"
      })
  void aRunWarnsWhenADeleteDoesNotReachItsKey(String settings) throws IOException {
    pipeline(SOURCE + "outputs:\n  mirror: {type: state, " + settings + "\n");
    script.add(changes("1,a,insert", "2,b,insert", "2,b,update", "3,x,insert"));
    assertThat(run().remarks()).doesNotContain("warning");
    // More than one chunk, so that the batch is streamed.
    script.add(changes(Collections.nCopies(3000, "1,,delete").toArray(String[]::new)));
    run().says("misses updates or deletes");
  }

  @Test
  void aTruncateThatCannotEmptyAnOutputShowsUntilTheOutputHasAllRows() throws IOException {
    pipeline(
        SOURCE
            + "outputs:\n"
            + "  both: {type: state, key: id, sql: from stream.t union all by name from"
            + " stream.u}\n");
    StreamBatch whole =
        new StreamBatch("u", StreamBatch.Kind.COMPLETE, List.of(), fields("id", "v"));
    script.add(together(changes("1,a,insert"), stream(whole, "2,b")));
    script.add(changes(",,truncate"));
    txn("run").exits(3).says("output \"both\" may hold rows", "txn resync");
    run();
    script.add(changes(",,truncate", "3,c,insert"));
    txn("run").exits(3);
    txn("rewind", "--to", "2", "--yes").exits(0);
    txn("inspect").says("failing");
    script.set(2, together(changes(",,truncate"), stream(whole, "2,b")));
    run();
    assertThat(query("from \"both\"")).containsExactly("2,b");
    assertThat(inspect().get("health").asString()).isEqualTo("ok");
  }
}
