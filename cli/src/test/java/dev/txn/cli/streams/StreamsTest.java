package dev.txn.cli.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Named streams through the engine, with folders as their source. */
class StreamsTest extends InFolder {
  private static final String SOURCE =
      """
      name: p
      retry: {backoff: 1ms}
      coordinator: {type: files, path: "in/{stream}/*.jsonl", settle: 0s}
      emitter: {type: jsonl}
      """;
  private static final String LAKE = "outputs:\n  lake: {type: files, path: \"out/{stream}\"}\n";

  @Test
  void oneTransactionTakesEachStreamToItsOwnOutput() throws IOException {
    pipeline(SOURCE + LAKE);
    ids("in/orders/1.jsonl", 1, 2);
    write("in/users/1.jsonl", "{\"name\":\"ann\"}\n");
    run();
    ids("in/orders/2.jsonl", 3);
    ids("in/late/1.jsonl", 9);
    run();

    assertThat(idsIn("out/orders")).containsExactly(1L, 2L, 3L);
    assertThat(linesIn("out/users")).containsExactly("{\"name\":\"ann\"}");
    assertThat(idsIn("out/late")).containsExactly(9L);
    assertThat(
            inspect()
                .at("/transactions/1/outputs")
                .valueStream()
                .map(share -> share.get("name").asString()))
        .containsExactly("lake/late", "lake/orders");
    txn("verify").exits(0);
  }

  @Test
  void aStreamsOwnSqlComesBeforeAllOthers() throws IOException {
    pipeline(
        SOURCE
            + """
            streams:
              users:
                sql: select * exclude (secret) from batch
                columns: {id: bigint, secret: varchar}
            outputs:
              lake: {type: files, path: "out/{stream}", streams: ["!orders"]}
              all: {type: files, path: all, sql: from stream.users}
            """);
    write("in/users/1.jsonl", "{\"id\":1,\"secret\":\"x\",\"other\":2}\n");
    ids("in/orders/1.jsonl", 1);
    run();

    assertThat(linesIn("out")).containsExactly("{\"id\":1}");
    assertThat(linesIn("all")).containsExactly("{\"id\":1}");
  }

  @Test
  void stepsChecksAndOutputsJoinTheStreamsOfATransaction() throws IOException {
    pipeline(
        SOURCE
            + """
            steps:
              named: select o.id, u.name from stream.orders o left join stream.users u using (id)
            checks:
              positive: from stream.orders where id < 0
            outputs:
              joined: {type: files, path: joined, sql: from named order by id}
              each:
                type: files
                path: "each/{stream}"
                sql: select count(*) as own, (select count(*) from named) as orders from batch
            """);
    ids("in/orders/1.jsonl", 1, 2);
    write("in/users/1.jsonl", "{\"id\":1,\"name\":\"ann\"}\n");
    run();
    ids("in/orders/2.jsonl", 3);
    run();

    assertThat(linesIn("joined"))
        .containsExactly(
            "{\"id\":1,\"name\":\"ann\"}", "{\"id\":2,\"name\":null}", "{\"id\":3,\"name\":null}");
    assertThat(linesIn("each/users")).containsExactly("{\"own\":1,\"orders\":2}");
    txn("replay", "--txid", "1..", "--dry-run").exits(0);
    ids("in/orders/3.jsonl", -1);
    txn("run").exits(1).says("check \"positive\" returned");
  }

  @Test
  void aBareBatchAmongSeveralStreamsListsThem() throws IOException {
    pipeline(SOURCE + TO_OUT);
    ids("in/orders/1.jsonl", 1);
    run();
    ids("in/users/1.jsonl", 2);

    txn("run").exits(2).says("reads \"batch\", but the source has the streams orders, users");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aNameThatMatchesNoStreamGetsASuggestion() throws IOException {
    ids("in/orders/1.jsonl", 1);
    for (String wrong :
        List.of(
            "streams:\n  ordres: {key: id}\n" + LAKE,
            "outputs:\n  out: {type: files, path: out, sql: from stream.ordres}\n",
            "outputs:\n  out: {type: files, path: \"out/{stream}\", streams: [ordres]}\n")) {
      pipeline(SOURCE + wrong);
      txn("run").exits(2).says("\"ordres\"", "did you mean \"orders\"?");
    }
    assertThat(folder.resolve("out")).doesNotExist();
  }

  @Test
  void aBadRecordNamesItsStream() throws IOException {
    pipeline(SOURCE + "streams:\n  users: {columns: {id: bigint}}\n" + LAKE);
    ids("in/orders/1.jsonl", 1, 2, 3);
    write("in/users/1.jsonl", "{\"id\":\"x\"}\n");

    txn("run").exits(1).says("stream \"users\": in/users/1.jsonl:1", "to leave the stream out");
    txn("run", "--max-rejects", "10%").exits(1).says("1 of 4 records are bad");
    txn("run", "--max-rejects", "25%").exits(0);
    assertThat(query("select source from rejects")).containsExactly("in/users/1.jsonl");
  }

  @Test
  void dedupeComparesEachStreamWithItself() throws IOException {
    pipeline(SOURCE + "dedupe: {key: id}\n" + LAKE);
    ids("in/a/1.jsonl", 1, 1, 2);
    ids("in/b/1.jsonl", 1);
    run();
    ids("in/b/2.jsonl", 1, 2);
    run();

    assertThat(idsIn("out/a")).containsExactly(1L, 2L);
    assertThat(idsIn("out/b")).containsExactly(1L, 2L);
    txn("verify").exits(0);
    txn("replay", "--txid", "1..", "--dry-run").exits(0);
  }

  @Test
  void replayAndRewindReachATemplateOrOneOfItsOutputs() throws IOException {
    pipeline(SOURCE + "keep: {input: 1d}\n" + LAKE);
    ids("in/a/1.jsonl", 1);
    ids("in/b/1.jsonl", 2);
    run();
    ids("in/b/2.jsonl", 3);
    run();
    pipeline(
        SOURCE
            + "keep: {input: 1d}\n"
            + LAKE.replace("\"}", "\", sql: select id * 10 as id from batch}"));

    txn("replay", "--txid", "1", "--output", "lake/b", "--yes").exits(0).says("from the kept copy");
    assertThat(idsIn("out")).containsExactly(1L, 20L, 3L);
    txn("replay", "--txid", "1", "--output", "lake/c").exits(2).says("there is no output");
    txn("replay", "--txid", "1..", "--output", "lake", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(10L, 20L, 30L);
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(10L, 20L);
    run();
    assertThat(idsIn("out")).containsExactly(10L, 20L, 30L);
    txn("verify").exits(0);
  }

  @Test
  void aRunNoticesALostFolderOfAStreamThatItDoesNotTouch() throws Exception {
    pipeline(SOURCE + LAKE);
    ids("in/a/1.jsonl", 1);
    ids("in/b/1.jsonl", 2);
    run();
    shell("rm -r out/b");
    ids("in/a/2.jsonl", 3);

    txn("run").exits(4).says("output \"lake/b\"", "has lost this pipeline's mark");
    txn("adopt", "--yes").exits(0);
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 3L, 2L);
  }

  @Test
  void aRunSaysHowAStreamsColumnsHaveChanged() throws IOException {
    String declared = SOURCE + LAKE + "streams:\n  a:\n    columns: ";
    pipeline(declared + "{id: integer, old: {type: varchar, optional: true}}");
    ids("in/a/1.jsonl", 1);
    run();
    pipeline(declared + "{id: bigint, fresh: {type: date, optional: true}}");
    ids("in/a/2.jsonl", 2);

    run()
        .says(
            "now has \"id\" as bigint",
            "has the new column \"fresh\" (date)",
            "warning: p: stream \"a\" no longer has the column \"old\"");
  }

  @Test
  void adoptFindsTheOutputsOfStreamsThatARestoredStateDoesNotKnow() throws IOException {
    pipeline(SOURCE + LAKE);
    ids("in/a/1.jsonl", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/b/1.jsonl", 2);
    run();
    ids("in/c/1.jsonl", 3);
    run();
    txn("restore", "--from", "backup", "--yes").exits(0);

    txn("run").exits(4).says("lake/b");
    txn("adopt", "--remove-extra", "--yes").exits(0).says("lake/b", "lake/c");
    run();
    txn("replay", "--txid", "2", "--accept-changed", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    txn("verify").exits(0);
  }
}
