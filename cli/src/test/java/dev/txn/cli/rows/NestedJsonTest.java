package dev.txn.cli.rows;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** JSON that is nested, or that is not one record to a line. */
class NestedJsonTest extends InFolder {
  private static final String OWNER =
      "{\"id\":1,\"owner\":{\"email\":\"a@b\"},\"tags\":[\"x\",\"y\"]}\n";

  @Test
  void pointersReachIntoObjectsAndArrays() throws IOException {
    reads(
        "files",
        "extra_columns: fail, columns: {id: int, email: {type: text, from: /owner/email}, tag:"
            + " {type: text, from: /tags/1}}");
    write("in/a", OWNER);
    assertThat(run().remarks()).isEmpty();
    assertThat(linesIn("out")).containsExactly("{\"id\":1,\"email\":\"a@b\",\"tag\":\"y\"}");
  }

  @ParameterizedTest
  @CsvSource({"owner.email,/owner/email", "/owner/emial,/owner/email", "tags[0],/tags/0", "ID,id"})
  void aFieldThatNoRecordHasGetsAWarningWithTheNearestName(String from, String meant)
      throws IOException {
    reads("files", "columns: {v: {type: text, from: '" + from + "'}}");
    write("in/a", OWNER);
    run()
        .says(
            "no record of the batch has the field \"" + from + "\"",
            "did you mean from: \"" + meant + "\"");
  }

  @Test
  void documentsMayShareALineOrSpanSeveral() throws IOException {
    reads("files", "");
    write("in/a", "{\"id\":1}{\"id\":2}");
    write("in/b", "{\n  \"id\": 3\n}\n{\n  \"id\": 4\n}\n");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void recordsAreReadFromADocumentPastMaxRecordAndReplayed() throws IOException {
    write("in/a", "{\"count\":500,\"data\":[" + "{\"id\":7},".repeat(499) + "{\"id\":7}]}");
    reads("files", "columns: {id: int}");
    append("pipeline.yaml", "max_record: 1KiB\n");
    txn("run").exits(1).says("in/a:1", "set \"records\"");

    reads("files", "records: /data, columns: {id: int}");
    append("pipeline.yaml", "max_record: 1KiB\n");
    run();
    txn("replay", "--txid", "1", "--yes").exits(0);
    txn("verify").exits(0);
    assertThat(idsIn("out")).hasSize(500).containsOnly(7L);
  }

  @Test
  void aJsonNumberIgnoresTheMarksOfText() throws IOException {
    reads("files", "thousands: ., columns: {v: 'decimal(9,3)'}");
    write("in/a", "{\"v\":1.234}\n{\"v\":\"1.234\"}\n{\"v\":1.234,\"o\":{}}\n");
    run();
    assertThat(linesIn("out"))
        .containsExactly("{\"v\":1.234}", "{\"v\":1234.000}", "{\"v\":1.234}");
  }

  @Test
  void tailReadsOneDocumentALineAndWaitsForItsEnd() throws IOException {
    reads("tail", "records: /data");
    write("in/a", "{\"data\":[{\"id\":1},{\"id\":2}]}\n{\"data\":[{\"id\":3},");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    append("in/a", "{\"id\":4}]}\n");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\n  \"id\": 1\n}\n", "{\"id\":1}{\"id\":2}"})
  void tailRefusesDocumentsThatAreNotLines(String log) throws IOException {
    reads("tail", "columns: {id: int}");
    write("in/a", log);
    txn("run").exits(1).says("in/a does not have one JSON document on each line", "\"files\"");
  }

  private void reads(String coordinator, String settings) throws IOException {
    pipeline(
        "coordinator: {type: %s, path: 'in/*', settle: 0s}\nemitter: {type: jsonl, %s}\n"
                .formatted(coordinator, settings)
            + TO_OUT);
  }
}
