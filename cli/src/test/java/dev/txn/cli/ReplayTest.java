package dev.txn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ReplayTest extends InFolder {
  private static final String OUTPUTS =
      TO_OUT
          + """
            csv: {type: files, path: csv, format: csv, sql: "select id, now() as at from batch"}
            pq: {type: files, path: pq, format: parquet, sql: "select sum(id) as total from batch"}
          """;

  @BeforeEach
  void commitTwoTransactions() throws IOException {
    pipeline(IDS + OUTPUTS);
    ids("in/a", 1, 2);
    ids("in/b", 3);
    run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"out", "csv", "pq"})
  void onlyTheOutputThatLacksItGetsItBack(String output) throws IOException {
    Path file = filesIn(output).get(0);
    byte[] before = Files.readAllBytes(file);
    Files.delete(file);

    JsonNode result = txn("replay", "--txid", "1", "--json").exits(0).json();

    assertThat(file).hasBinaryContent(before);
    assertThat(result.get("outputs"))
        .hasSize(3)
        .allSatisfy(
            each ->
                assertThat(each.get("finding").asString())
                    .isEqualTo(
                        each.get("name").asString().equals(output) ? "delivered" : "unchanged"));
    ids("in/c", 4);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void printGivesTheInputAndChangesNothing() throws IOException {
    Files.delete(filesIn("out").get(0));

    assertThat(txn("replay", ".txn/p", "--txid", "1", "--print").exits(0).out())
        .isEqualTo("{\"id\":1}\n{\"id\":2}\n");
    assertThat(idsIn("out")).containsExactly(3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"id\":1}\n{\"id\":5}\n", "{\"id\":1}\nno longer JSON\n", "gone"})
  void aChangedSourcePrintsAndDeliversNothing(String content) throws IOException {
    Files.delete(filesIn("out").get(0));
    write("in/a", content);
    if (content.equals("gone")) {
      Files.delete(folder.resolve("in/a"));
    }

    assertThat(txn("replay", "--txid", "1", "--print").exits(3).says("in/a").out()).isEmpty();
    txn("replay", "--txid", "1").exits(3);
    assertThat(idsIn("out")).containsExactly(3L);
  }

  @Test
  void rowsThatDifferAreReportedAndNothingIsChanged() throws IOException {
    Files.delete(filesIn("out").get(0));
    pipeline(IDS + OUTPUTS.replace("sum(id)", "max(id)"));

    txn("replay", "--txid", "1").exits(3).says("pq: holds 1 row", "the pipeline has changed");
    assertThat(idsIn("out")).containsExactly(3L);
  }

  @Test
  void aNewOutputCanBeFilledFromThePast() throws IOException {
    pipeline(IDS + OUTPUTS + "  late: {type: files, path: late}\n  screen: {type: stdout}\n");

    assertThat(txn("replay", "--txid", "2").exits(0).out()).isEqualTo("{\"id\":3}\n");
    assertThat(idsIn("late")).containsExactly(3L);
  }
}
