package dev.txn.cli.streams;

import static dev.txn.cli.streams.ScriptedSource.fields;
import static dev.txn.cli.streams.ScriptedSource.stream;
import static dev.txn.cli.streams.ScriptedSource.together;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Emitters that give rows, with the pipeline's columns or with fields of their own. */
class RowEmitterTest extends InFolder {
  private static final String SOURCE =
      """
      name: p
      on_bad_record: reject
      coordinator: {type: scripted}
      emitter: {type: scripted, columns: {id: bigint, v: varchar}}
      """;
  private List<Collector.StreamBody> script;

  @BeforeEach
  void install() throws IOException {
    script = ScriptedSource.install(this);
  }

  private static Collector.StreamBody rows(boolean isDeclared, String... rows) {
    return collector ->
        ScriptedSource.write(
            isDeclared ? collector.rows("table", fields("id", "v")) : collector.rows("table"),
            rows);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aReplayReadsTheKeptRowsAfterTheSourceHasChanged(boolean isDeclared) throws IOException {
    pipeline(SOURCE + TO_OUT);
    script.add(together(rows(isDeclared, "1,é", "x,bad"), rows(isDeclared, "2,")));
    run();
    script.set(0, rows(isDeclared, "3,other"));

    pipeline(SOURCE + TO_OUT.replace("}", ", sql: \"select id * 10 as id, v from batch\"}"));
    txn("replay", "--txid", "1", "--yes").exits(0).says("from the kept copy");
    assertThat(linesIn("out")).containsExactly("{\"id\":10,\"v\":\"é\"}", "{\"id\":20,\"v\":null}");
    assertThat(query("select line, raw like '%bad%' from rejects")).containsExactly("2,true");
    txn("verify").exits(0);

    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(0);
    script.set(0, rows(isDeclared));
    txn("replay", "--txid", "1", "--yes").exits(0).says("from the kept copy");
    assertThat(idsIn("out")).containsExactly(30L);
  }

  @Test
  void rowsKeepTheirDigestWhenAReplayMakesThemComplete() throws IOException {
    pipeline(SOURCE + TO_OUT);
    script.addAll(List.of(rows(true, "1,a"), rows(true, "2,b", "3,c")));
    run();

    pipeline(SOURCE.replace("columns:", "complete: true, columns:") + TO_OUT);
    txn("replay", "--txid", "1..", "--yes").exits(0);
    txn("replay", "--txid", "1..", "--dry-run").exits(0);
    assertThat(idsIn("out")).containsExactly(2L, 3L);
  }

  @Test
  void noRunOfRowsIsLostWhenAnotherBringsANewField() throws IOException {
    String source =
        SOURCE.replace("columns:", "extra_columns: add, columns:") + "keep: {input: %s}\n" + TO_OUT;
    Collector.StreamBody wider =
        collector -> ScriptedSource.write(collector.rows("table", fields("id", "v", "w")), "1,a,b");
    pipeline(source.formatted("0s"));
    script.add(together(wider, rows(true, "2,c")));
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);

    script.add(
        together(
            rows(true, "3,d"),
            collector ->
                ScriptedSource.write(collector.rows("table", fields("id", "v", "x")), "4,e,f")));
    txn("run").exits(1).says("a new field came in the middle of the batch");
    pipeline(source.formatted("1d"));
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void aStreamWithoutRowsIsJoinedAlikeInARunAndInAReplay() throws IOException {
    pipeline(
        SOURCE
            + "outputs:\n"
            + "  out: {type: files, path: out, sql: select count(*) as id from stream.t}\n");
    StreamBatch batch = new StreamBatch("t", StreamBatch.Kind.NEW, List.of(), fields("id", "v"));
    script.addAll(List.of(stream(batch, "1,a"), stream(batch)));
    run();

    txn("replay", "--txid", "1..", "--dry-run").exits(0);
  }
}
