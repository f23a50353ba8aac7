package dev.txn.cli.pipeline;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A secret in a file's name is data where rows have it, and is masked where txn reports. */
class SecretInPathTest extends InFolder {
  private static final String SECRET = "acme-4711";

  private void runWith(String coordinator, String emitter) throws IOException {
    environment.put("CUSTOMER_KEY", SECRET);
    pipeline(
        """
        name: p
        coordinator: {type: files, path: "in/${CUSTOMER_KEY}/*.jsonl", settle: 0s%s}
        emitter: {type: jsonl, columns: {id: bigint}%s}
        """
                .formatted(coordinator, emitter)
            + TO_OUT);
    ids("in/" + SECRET + "/a.jsonl", 1);
    run();
  }

  @Test
  void aReplayGivesTheTrueNameEvenOnceTheVariableHasChanged() throws IOException {
    runWith(", after: delete", ", origin: true");
    txn("replay", "--txid", "1", "--yes").exits(0).says("has these rows already");
    for (String name :
        List.of("in/" + SECRET + "/a.jsonl", "in/${CUSTOMER_KEY}/a.jsonl", "a.jsonl")) {
      txn("replay", "--file", name).exits(0).says("has these rows already");
    }
    environment.put("CUSTOMER_KEY", "another-one");
    txn("replay", "--txid", "1", "--yes").exits(0).says("has these rows already");
    assertThat(parse(linesIn("out").get(0)).get("_file").asString())
        .isEqualTo("in/" + SECRET + "/a.jsonl");
  }

  @Test
  void everyReportMasksItAlsoForSomeoneWhoLacksTheVariable() throws IOException {
    runWith(", after: delete", "");
    assertThat(txn("trace", "--where", "id = 1").exits(0).out())
        .contains("in/${CUSTOMER_KEY}/a.jsonl");
    environment.clear();
    for (String command :
        List.of(
            "inspect",
            "inspect|--txid|1",
            "inspect|--json",
            "inspect|.txn/p",
            "query|from transactions")) {
      assertThat(txn(command.split("\\|")).exits(0).out())
          .as(command)
          .contains("in/${CUSTOMER_KEY}/a.jsonl")
          .doesNotContain(SECRET);
    }
  }

  @Test
  void aFileIsTheSameWhicheverSecretsTheEnvironmentHas() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/customer-one", 1);
    environment.put("SOME_TOKEN", "customer-one");
    run();
    environment.clear();
    Files.setLastModifiedTime(folder.resolve("in/customer-one"), FileTime.fromMillis(0));
    run().says("nothing new");
  }
}
