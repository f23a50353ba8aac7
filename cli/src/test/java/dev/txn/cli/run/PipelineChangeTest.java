package dev.txn.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * An edit of the pipeline file never leaves the log and the outputs with two ideas of a
 * transaction.
 */
class PipelineChangeTest extends InFolder {
  private static final String TYPED =
      IDS.replace("id: bigint", "id: bigint, a: bigint, b: varchar") + "on_bad_record: reject\n";
  private static final String SWAPPED =
      TYPED.replace("a: bigint, b: varchar", "a: varchar, b: bigint");
  private static final String TWO_KINDS_OF_BAD =
      """
      {"id":1,"a":"x","b":"1"}
      {"id":2,"a":"2","b":"y"}
      {"id":3,"a":"3","b":"3"}
      """;

  /** Its deliveries fail until the file "open" exists. */
  private static final String GATED =
      "outputs:\n  out: {type: exec, command: [sh, -c, 'test -e open && cat >>got']}\n";

  @Test
  void aReplayThatRejectsAsManyRecordsButOtherOnesStoresThose() throws IOException {
    pipeline(TYPED + TO_OUT);
    write("in/1", TWO_KINDS_OF_BAD);
    run();
    pipeline(SWAPPED + TO_OUT);
    txn("verify").exits(0).says("Not examined: the rejects and duplicates of transaction 1");
    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 3L);
    assertThat(query("select raw::json->>'id' from rejects")).containsExactly("2");
    assertThat(txn("verify").exits(0).out()).doesNotContain("Not examined");
  }

  @Test
  void aPreparedTransactionKeepsItsRowsWhereOtherColumnsWouldRejectOtherRecords()
      throws IOException {
    pipeline(TYPED + GATED);
    write("in/1", TWO_KINDS_OF_BAD);
    txn("run").exits(1);
    pipeline(SWAPPED + GATED);
    write("open", "");
    run().says("delivered as it was prepared", "txn replay --txid 1");
    assertThat(delivered("id")).containsExactly("2", "3");
    assertThat(query("select line from rejects")).containsExactly("1");
  }

  @Test
  void anotherDedupeKeyIsRefusedWhileATransactionIsPrepared() throws IOException {
    String yaml =
        IDS.replace("id: bigint", "a: bigint, b: bigint") + "dedupe: {key: [a]}\n" + GATED;
    pipeline(yaml);
    write("in/1", "{\"a\":2,\"b\":20}\n{\"a\":2,\"b\":30}\n{\"a\":3,\"b\":30}\n");
    txn("run").exits(1);
    write("open", "");
    pipeline(yaml.replace("[a]", "[b]"));
    for (String command : List.of("check", "run")) {
      txn(command)
          .exits(2)
          .says("\"dedupe\" has changed, but transaction 1 is prepared with the key [a]");
    }
    assertThat(folder.resolve("got")).doesNotExist();
    pipeline(yaml);
    run();
    assertThat(delivered("b")).containsExactly("20", "30");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {type: varchar, from: x}           | {type: varchar, from: y}           | 2026-03-04
          {type: date, from: x, format: "%d/%m/%Y"} | {type: date, from: x, format: "%m/%d/%Y"} | 2026-01-02
          {type: varchar, from: "${FIELD}"}  | {type: varchar, from: "${FIELD}"}  | 2026-03-04
          """)
  void anySettingOfAColumnCountsAsAChange(String before, String after, String expected)
      throws IOException {
    environment.put("FIELD", "x");
    pipeline(IDS.replace("id: bigint", "v: " + before) + GATED);
    write("in/1", "{\"x\":\"01/02/2026\",\"y\":\"2026-03-04\"}\n");
    txn("run").exits(1);
    environment.put("FIELD", "y");
    pipeline(IDS.replace("id: bigint", "v: " + after) + GATED);
    write("open", "");
    run().says("transaction 1 is staged again");
    assertThat(delivered("v")).containsExactly(expected);
  }

  @Test
  void aCommentOrALimitIsNoChange() throws IOException {
    pipeline(IDS + GATED);
    ids("in/1", 1);
    txn("run").exits(1);
    pipeline("# now with more time\ntimeout: 2h\n" + IDS + GATED);
    write("open", "");
    assertThat(run().err()).isEmpty();
  }

  @Test
  void declaringOneColumnNamesThoseThatWouldGo() throws Exception {
    Db db = new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("w.db"));
    db.execute(
        "create table w (id integer primary key autoincrement, name text, total numeric(12,2))");
    db.execute("insert into w values (1, 'a', 1.5)");
    String yaml =
        "name: p\n"
            + "coordinator: {type: jdbc, url: 'jdbc:sqlite:w.db', table: w, cursor: id}\n"
            + "emitter: {type: jdbc}\n"
            + TO_OUT;
    pipeline(yaml);
    run();
    String declared = "emitter: {type: jdbc, columns: {total: 'decimal(18,2)'}";
    pipeline(yaml.replace("emitter: {type: jdbc", declared + ", extra_columns: add"));
    assertThat(txn("check").exits(0).err()).doesNotContain("leaves out");
    pipeline(yaml.replace("emitter: {type: jdbc", declared));
    db.execute("insert into w values (2, 'b', 2.5)");
    txn("check").exits(0).says("\"columns\" leaves out id, name", "extra_columns: add");
    txn("run", "--quiet").exits(0).says("\"columns\" leaves out id, name", "extra_columns: add");
    assertThat(linesIn("out")).last().isEqualTo("{\"total\":2.50}");
    assertThat(run().err()).doesNotContain("leaves out");
  }

  private List<String> delivered(String field) throws IOException {
    return Files.readAllLines(folder.resolve("got")).stream()
        .map(line -> parse(line).get(field).asString())
        .toList();
  }

  @Test
  void anOutputThatHasThePreparedTransactionAsOtherColumnsReadItIsOutdated() throws IOException {
    String yaml =
        IDS.replace("id: bigint", "id: {type: bigint, from: a}")
            + GATED
            + "  files: {type: files, path: out}\n";
    pipeline(yaml);
    write("in/1", "{\"a\":1,\"b\":2}\n");
    txn("run").exits(1);
    pipeline(yaml.replace("from: a", "from: b"));
    write("open", "");
    txn("run", "-q")
        .exits(0)
        .says("output \"files\" has transaction 1 as the earlier columns read it");
    txn("verify").exits(3).says("output \"files\"");
    txn("replay", "--txid", "1", "--redo-later", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(2L);
    txn("verify").exits(0);
  }

  @Test
  void aReplayNamesTheGuessedColumnsThatItWouldDrop() throws IOException {
    pipeline(IDS.replace(", columns: {id: bigint}", "") + TO_OUT);
    write("in/1", "{\"id\":1,\"b\":2}\n");
    run();
    pipeline(IDS + TO_OUT);
    txn("replay", "--txid", "1").exits(3).says("\"columns\" leaves out b");
  }
}
