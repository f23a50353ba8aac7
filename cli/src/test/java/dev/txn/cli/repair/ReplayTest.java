package dev.txn.cli.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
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

    txn("replay", "--txid", "1")
        .exits(3)
        .says("pq: would lose 1 row and gain 1", "- {\"total\":3}", "+ {\"total\":2}", "--yes");
    assertThat(idsIn("out")).containsExactly(3L);
  }

  @Test
  void wrongSqlIsPutRightWithOneCommand() throws IOException {
    pipeline(
        IDS
            + OUTPUTS
                .replace(
                    "path: out}",
                    "path: out, partition_by: [odd], sql: 'select id, id % 2 odd from batch where"
                        + " id < 3'}")
                .replace("select id, now", "select -id id, now"));

    txn("replay", "--txid", "1..", "--dry-run")
        .exits(3)
        .says("csv: would lose 2 rows and gain 2", "out: would lose 1 row and gain 0");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    txn("replay", "--txid", "1..", "--yes")
        .exits(0)
        .says("csv: replaced with 2 rows", "pq: has these rows already");

    assertThat(filesIn("out"))
        .containsExactly(
            folder.resolve("out/odd=0/p-0000000001.jsonl"),
            folder.resolve("out/odd=1/p-0000000001.jsonl"));
    assertThat(linesIn("csv").get(1)).startsWith("-1,");
    txn("replay", "--txid", "1..", "--dry-run").exits(0);
    txn("verify").exits(0).says("2 transactions verified, 0 differences");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--txid=last|3",
        "--txid=2,1|123",
        "--txid=1..1|12",
        "--file=b|3",
        "--file=in/a|12",
        "--since=1h|123",
        "--until=2999-01-01|123"
      })
  void transactionsAreChosenByNumberFileOrTime(String selector, String ids) {
    assertThat(txn("replay", selector, "--print").exits(0).out().replaceAll("\\D", ""))
        .isEqualTo(ids);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "--txid=3",
        "--txid=1..3",
        "--txid=2..1",
        "--txid=x",
        "--file=c",
        "--since=2999-01-01",
        "--since=yesterday"
      })
  void aChoiceOfNothingIsRefused(String selector) {
    txn("replay", selector).exits(2).says("hint: ");
  }

  @Test
  void rowsThatAreRightButNotOnRecordAreRecorded() throws IOException {
    pipeline(IDS + OUTPUTS.replace("path: out}", "path: out, sql: select -id id from batch}"));
    ids("out/p-0000000002.jsonl", -3);
    txn("verify").exits(3);

    txn("replay", "--txid", "2").exits(0).says("out: has these rows already");

    txn("verify").exits(0);
  }

  @Test
  void severalLackingTransactionsNeedConsentAndOneOutputCanBeChosen() throws IOException {
    pipeline(
        IDS + OUTPUTS + "  late: {type: files, path: late, sql: select id + 10 id from batch}\n");
    Files.delete(filesIn("out").get(0));

    assertThat(txn("replay", "--txid", "2", "--output", "late", "--print").exits(0).out())
        .isEqualTo("{\"id\":13}\n");
    txn("replay", "--txid", "1..", "--output", "late").exits(3).says("a consumer");
    txn("replay", "--txid", "1..", "--output", "late", "--yes").exits(0);

    assertThat(idsIn("late")).containsExactly(11L, 12L, 13L);
    assertThat(idsIn("out")).containsExactly(3L);
  }

  @Test
  void aCorrectedFileIsTakenOnRequestAndIsThenNoLongerAChange() throws IOException {
    ids("in/a", 1, 5, 6);
    txn("run").exits(3);

    txn("replay", "--file", "a", "--accept-changed", "--yes").exits(0);

    assertThat(idsIn("out")).containsExactly(1L, 5L, 6L, 3L);
    run().says("nothing new");
    txn("verify").exits(0);
    assertThat(inspect().get("records").asInt()).isEqualTo(4);
  }

  @Test
  void verifyFindsAChangedSourceAndAChangedMissingOrExtraFile() throws IOException {
    txn("verify").exits(0);
    ids("in/b", 4);
    ids("out/p-0000000001.jsonl", 2, 2);
    Files.delete(filesIn("csv").get(1));
    write("pq/p-0000000001.parquet", "garbage");
    ids("out/p-0000000009.jsonl", 9);

    txn("verify")
        .exits(3)
        .says(
            "transaction 2: in/b has changed",
            "transaction 1: output \"out\" has changed",
            "transaction 2: output \"csv\" is missing",
            "transaction 1: output \"pq\" cannot be read",
            "transaction 9: output \"out\" has rows",
            "5 differences");
  }

  @Test
  void aNewOutputCanBeFilledFromThePast() throws IOException {
    pipeline(IDS + OUTPUTS + "  late: {type: files, path: late}\n  screen: {type: stdout}\n");

    assertThat(txn("replay", "--txid", "2").exits(0).out()).isEqualTo("{\"id\":3}\n");
    assertThat(idsIn("late")).containsExactly(3L);
  }
}
