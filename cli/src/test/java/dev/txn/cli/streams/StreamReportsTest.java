package dev.txn.cli.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the commands that only look say of named streams. */
class StreamReportsTest extends InFolder {
  private static final String PIPELINE =
      """
      name: p
      on_bad_record: reject
      coordinator: {type: files, path: "in/{stream}/*.jsonl", settle: 0s}
      emitter: {type: jsonl}
      streams:
        orders: {key: id, columns: {id: bigint}}
      outputs:
        lake: {type: files, path: "out/{stream}"}
        now: {type: state, table: "{stream}"}
      """;

  @BeforeEach
  void twoStreams() throws IOException {
    pipeline(PIPELINE);
    write("in/orders/1.jsonl", "{\"id\":1}\n{\"id\":\"x\"}\n{\"id\":2}\n");
    write("in/users/1.jsonl", "{\"name\":\"ann\"}\n");
  }

  @Test
  void checkListsTheStreamsAndBindsTheirSql() throws IOException {
    txn("check")
        .exits(0)
        .says(
            "stream orders (key id): id bigint",
            "stream users: name varchar",
            "output lake (files): exactly once");
    pipeline(PIPELINE + "  both: {type: stdout, sql: \"from stream.orders, stream.users\"}\n");
    txn("check").exits(0).says("reads several streams", "lookup");
    pipeline(
        PIPELINE
            + "  ids: {type: files, path: \"ids/{stream}\", sql: select id from batch}\n"
            + "  all: {type: stdout}\n");
    txn("check")
        .exits(2)
        .says(
            "pipeline.yaml:10:",
            "output \"ids/users\"",
            "pipeline.yaml:11:",
            "has the streams orders, users");
  }

  @Test
  void previewShowsEveryStreamOrOne() {
    txn("preview").exits(0).says("stream orders (key id), 2 records", "output lake/users: 1 row");
    assertThat(
            txn("preview", "--stream", "users", "--json")
                .exits(0)
                .json()
                .get("outputs")
                .valueStream()
                .map(output -> output.get("name").asString()))
        .containsExactly("lake/users", "now/users");
    txn("preview", "--stream", "user").exits(2).says("did you mean \"users\"?");
  }

  @Test
  void inspectAndTheMetricsCountEachStream() throws IOException {
    run();
    write("in/users/2.jsonl", "{\"name\":\"bob\"}\n");
    txn("run", "--metrics", "m.prom").exits(0);

    assertThat(inspect().at("/transactions/0/streams/orders").toString())
        .isEqualTo("{\"records\":2,\"rejected\":1,\"complete\":false}");
    assertThat(Files.readString(folder.resolve("m.prom")))
        .contains("txn_stream_records{pipeline=\"p\",stream=\"users\"} 2");
    assertThat(txn("inspect", "--stream", "orders", "--json").exits(0).json().get("transactions"))
        .hasSize(1);
    assertThat(
            txn("inspect", "--txid", "1", "--stream", "users", "--json")
                .exits(0)
                .json()
                .get("rejects"))
        .isEmpty();
    txn("rewind", "--to", "1", "--yes").exits(0);
    txn("inspect").exits(0).says("users: 1 record", "lake: files, for 2 streams");
  }

  @Test
  void queryReadsAStateTemplateAndAStreamsBatch() {
    run();

    assertThat(query("select id, name from now.orders, now.users order by id"))
        .containsExactly("1,ann", "2,ann");
    assertThat(query("from batch(1, 'users'), batch(1, 'orders') order by id"))
        .containsExactly("ann,1", "ann,2");
    txn("query", "from batch(1)")
        .exits(2)
        .says("has the streams orders, users", "batch(1, 'orders')");
  }

  @Test
  void traceSearchesTheStreamsThatHaveTheConditionsColumns() {
    run();

    assertThat(txn("trace", "--where", "id = 2").exits(0).out())
        .isEqualTo("txid,_stream,_file,_line,id\n1,orders,in/orders/1.jsonl,3,2\n");
    txn("trace", "--where", "id = 2", "--stream", "users").exits(2).says("over: name");
  }

  @Test
  void aLostStateIsNoticedBeforeAnythingIsReadAndCanBeAdopted() throws Exception {
    run();
    shell("rm -r .txn");

    txn("inspect").exits(4);
    txn("run").exits(4).says("lake/orders", "did not write");
    assertThat(folder.resolve(".txn")).doesNotExist();
    txn("adopt", "--remove-extra", "--yes").exits(0);
    run();
    assertThat(idsIn("out/orders")).containsExactly(1L, 2L);
    txn("verify").exits(0);
  }
}
