package dev.txn.cli.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PipelineFileTest extends InFolder {
  @Test
  void allProblemsComeAtOnceInLineOrderAndNothingChanges() throws IOException {
    pipeline(
        """
        coordinator:
          type: files
          pth: in/*
          batch_size: lots
        emitter:
          type: jsonl
          columns:
            id: bigint
        on_bad_record: rejet
        timeout: 1h
        timeout: 2h
        outputs:
          a: {type: file}
          b:
            type: files
            path: ${NOWHERE}
            sql: select idd from batch
        """);

    Ran ran =
        txn("run")
            .exits(2)
            .says(
                "did you mean \"path\"?",
                "did you mean \"reject\"?",
                "did you mean \"files\"?",
                "NOWHERE is not set",
                "idd");

    assertThat(
            ran.err()
                .lines()
                .filter(line -> line.contains(": error: "))
                .map(line -> line.split(": ")[0].replace("pipeline.yaml:", "")))
        .containsExactly("3:3", "4:15", "9:16", "11:1", "13:13", "16:11", "17:10");
    assertThat(Folders.list(folder)).hasSize(1);
    assertThat(txn("run", "--json").exits(2).json().get("problems")).hasSize(7);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "steps: {s: select id, 1 from batch}|quote this value",
        "mode: *x|alias",
        "max_pending: 0|more than zero",
        "max_pending: 1.5|a whole number",
        "timeout: 5|a duration such as",
        "memory: 1|at least 16MiB",
        "steps: 3|keys with values",
        "steps: {batch: from batch}|cannot be called",
        "steps: {s: 'from batch; drop view batch'}|Parser Error",
        "checks: {c: select txn_from()}|gives ranges",
        "state: ${A|starts none of",
        "state: ${file:absent}|no such file",
        "outputs: {a: {type: files, path: o}, b: {type: files, path: ./o}}|both write to",
        "outputs: {a: {type: files}}|needs \"path\"",
        "mode: !!int 3|is a tag",
        "a: [|not valid YAML",
        "outputs: {a: {type: files, path: .txn/p/staging}}|lies in the state folder"
      })
  void aWrongLineIsExplained(String line, String explanation) throws IOException {
    pipeline(IDS + line + "\n");

    txn("run").exits(2).says("pipeline.yaml:", explanation);
    assertThat(folder.resolve(".txn")).doesNotExist();
  }

  @Test
  void pluginsMustFitEachOtherAndTheMode() throws IOException {
    pipeline("coordinator: {type: sequence}\nemitter: {type: lines}\n");
    txn("run").exits(2).says("cannot read what this coordinator plans");

    pipeline(
        "mode: basic\n"
            + "coordinator: {type: cursor}\n"
            + "emitter: {type: exec, command: [date], format: lines}\n");
    txn("run").exits(2).says("pipeline.yaml:1:1: error: the mode cannot be basic");
  }

  @Test
  void yamlPastTheLimitsIsRefused() throws IOException {
    pipeline("a: " + "[".repeat(100_000));
    txn("run").exits(2).says("nested past");

    pipeline(
        "a0: &a0 [x]\n"
            + IntStream.range(1, 60)
                .mapToObj(i -> "a%d: &a%d [*a%d, *a%3$d]\n".formatted(i, i, i - 1))
                .collect(joining()));
    txn("run").exits(2).says("more than 200000 values");

    pipeline("#".repeat(2 << 20));
    txn("run").exits(2).says("at most 1MiB");
  }

  @Test
  void aSyntaxErrorDoesNotQuoteItsLine() throws IOException {
    pipeline("password: hunter2: x\n");

    assertThat(txn("run").exits(2).says("pipeline.yaml:1:18").err()).doesNotContain("hunter2");
  }

  @Test
  void variablesAreFilledInAfterParsing() throws IOException {
    environment.put("A", "x: [y ${B}");
    write("b", "from a file\n");
    ids("in/1", 1);
    pipeline(
        IDS
            + "outputs:\n"
            + "  o:\n"
            + "    type: stdout\n"
            + "    sql: select '${A}' a, '${file:b}' b, '${C:-default}' c, '$${D}' d\n");

    assertThat(run().out())
        .isEqualTo(
            "{\"a\":\"x: [y ${B}\",\"b\":\"from a file\",\"c\":\"default\",\"d\":\"${D}\"}\n");
  }

  @Test
  void secretsReachNeitherMessagesNorTheState() throws IOException {
    environment.put("WORD", "swordfish");
    pipeline(
        """
        name: p
        coordinator: {type: sequence, end: 2}
        emitter:
          type: exec
          command: [sh, -c, 'echo "{\\"id\\":\\"$0\\"}"; echo "denied: $0" >&2; exit $TXN_FROM', '${WORD}']
          columns: {id: bigint}
        on_bad_record: reject
        retry: {backoff: 1ms}
        keep: {input: 0s} # A kept copy is exact, so it would hold what the program printed as data.
        steps:
          s: from batch where '${WORD}' > ''
        """);

    assertThat(txn("run", "--debug").says("denied: ${WORD}").toString())
        .doesNotContain("swordfish");
    environment.clear();
    assertThat(txn("inspect", "--txid", "1").exits(0).says("{\"id\":\"${WORD}\"}").out())
        .doesNotContain("swordfish");
    assertThat(inspect().toString()).contains("denied").doesNotContain("swordfish");
    for (Path file : filesIn(".txn")) {
      assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("swordfish");
    }
  }

  @Test
  void theTargetDefaultsToTheOnlyPipelineFile() throws IOException {
    txn("run").exits(2).says("no pipeline file");
    write("compose.yml", "services: {}\n");
    write("a.yaml", IDS);
    run();
    write("b.yaml", IDS.replace("name: p\n", ""));
    txn("run").exits(2).says("a.yaml, b.yaml");
    environment.put("TXN_PIPELINE", "b.yaml");
    run().says("b: nothing new");
  }

  @Test
  void wrongUsageExitsWithTwo() {
    txn().exits(2).says("txn run pipeline.yaml");
    txn("runn").exits(2).says("did you mean");
    txn("replay").exits(2).says("--txid");
    assertThat(txn("run", "--max-txns", "0", "--json").exits(2).json().get("exit_code").asInt())
        .isEqualTo(2);
  }

  @Test
  void aliasesAndVariablesCannotMultiplyALongText() throws IOException {
    String text = "x".repeat(400_000);
    pipeline(IDS + "steps: {a: &long " + text + "}\nchecks: [" + "*long, ".repeat(1000) + "]\n");
    assertThat(txn("run").exits(2).says("more than 4MiB of text with every alias spelt out").err())
        .hasSizeLessThan(1000);
    environment.put("LONG", text);
    pipeline(IDS + "steps:\n  a: " + "${LONG}".repeat(1000) + "\n");
    txn("run").exits(2).says("the variables fill in more than 16MiB");
    pipeline(IDS + "mode: " + text + "\n");
    assertThat(txn("run").exits(2).err()).hasSizeLessThan(5000);
  }
}
