package dev.txn.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Scripts tell failures apart by the {@code code} in the JSON of an error. */
class ErrorCodesTest extends InFolder {
  @Test
  void mistakesOfTheUserHaveCodesOfTheirOwn() throws IOException {
    assertThat(codeOf(2, "run")).isEqualTo("PIPELINE_NOT_FOUND");
    assertThat(codeOf(2, "run", "--no-such-flag")).isEqualTo("WRONG_USAGE");
    pipeline(IDS + "outputz: {}\n");
    assertThat(codeOf(2, "run")).isEqualTo("INVALID_PIPELINE");
    pipeline(IDS + TO_OUT);
    assertThat(codeOf(2, "verify")).isEqualTo("NO_STATE");
    ids("in/a", 1);
    run();
    assertThat(codeOf(2, "replay", "--txid", "7")).isEqualTo("WRONG_TRANSACTION");
    assertThat(codeOf(3, "rewind", "--to", "0")).isEqualTo("UNCONFIRMED");
    ids("in/a", 2);
    assertThat(codeOf(3, "replay", "--txid", "1")).isEqualTo("SOURCE_CHANGED");
  }

  @Test
  void aFailedRunReportsTheFirstCauseAndInspectRemembersIt() throws IOException {
    pipeline(IDS + TO_OUT);
    write("in/a", "{\"id\":\"one\"}\n");
    assertThat(codeOf(1, "run")).isEqualTo("BAD_RECORD");
    assertThat(inspect().at("/last_error/code").asString()).isEqualTo("BAD_RECORD");
  }

  @Test
  void theCodeSurvivesRetriesAndTheMaskingOfASecret() throws IOException {
    environment.put("TOKEN", "hunter2hunter2");
    pipeline(
        IDS
            + "outputs:\n"
            + "  out: {type: exec, command: [sh, -c, 'echo \"$0\" >&2; exit 1', \"${TOKEN}\"]}\n");
    ids("in/a", 1);
    Ran ran = txn("run", "--json").exits(1);
    assertThat(ran.out()).contains("\"code\":\"PROGRAM_FAILED\"").doesNotContain("hunter2");
  }

  private String codeOf(int exit, String... arguments) {
    String[] asJson =
        Stream.concat(Stream.of(arguments), Stream.of("--json")).toArray(String[]::new);
    List<String> lines = txn(asJson).exits(exit).out().lines().toList();
    return parse(lines.get(lines.size() - 1)).get("code").asString();
  }
}
