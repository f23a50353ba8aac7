package dev.txn.cli.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.cli.manual.Manual;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * What cron and a monitor see: {@code inspect}, {@code --metrics}, {@code --quiet} and {@code
 * --max-time}.
 */
class HealthTest extends InFolder {
  private static final String WINDOWS =
      "emitter: {type: exec, command: [true], columns: {id: bigint}}\n"
          + "coordinator: {type: window, zone: Europe/Berlin, ";

  @Test
  void inspectFollowsAPipelineThroughFailureAndRecovery() throws IOException {
    pipeline(IDS + TO_OUT);
    assertThat(inspect().get("health").asString()).isEqualTo("new");
    ids("in/1", 1);
    ids("in/2", 2, 3, 4, 5, 6, 7, 8);
    write("in/3", "poison\n");
    txn("run").exits(1);
    txn("inspect")
        .exits(0)
        .says(
            "health          failing",
            "in/3:1",
            "backlog         1 unfinished transaction; beyond that none",
            "recent records  ▂█  up to 7");

    txn("run", "--max-rejects", "1").exits(0);
    ids("in/4", 9);
    txn("inspect")
        .exits(0)
        .says(
            "health          ok",
            "backlog         9B",
            "rejects         1 in the last 3 transactions");
    write("in/5.gz", gzip("{}"));
    txn("inspect").exits(0).says("backlog         2 files");
  }

  @Test
  void aChangedInputIsTheLastErrorUntilARunFindsItPutRight() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    run();
    ids("in/1", 1, 2, 3, 4, 5, 6);
    for (int i = 0; i < 2; i++) {
      txn("run").exits(3);
      txn("inspect")
          .exits(0)
          .says("health          failing", "in/1 has changed", "--accept-changed");
    }
    txn("replay", "--txid", "1", "--accept-changed", "--dry-run").says("+ and 2 more");
    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(0);
    run();
    assertThat(inspect().get("health").asString()).isEqualTo("ok");
  }

  @Test
  void theBacklogIsToldWithoutWaitingForFilesToSettleOrNeedingSecrets() throws IOException {
    pipeline(IDS.replace("settle: 0s", "settle: '${SETTLE}'") + TO_OUT);
    environment.put("SETTLE", "1h");
    run();
    ids("in/1", 1);
    assertThat(inspect().at("/backlog/amount").asInt()).isEqualTo(9);
    environment.clear();
    assertThat(txn("inspect").exits(0).says("backlog         not known: ", "SETTLE").err())
        .isEmpty();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        WINDOWS + "start: 2025-03-28, every: 1d, end: 2025-04-02}",
        WINDOWS + "start: 2025-10-24, every: 1d, end: '2025-10-28T01:00'}",
        WINDOWS + "start: 2025-10-26, every: 5h, end: 2025-10-27}",
        "emitter: {type: exec, command: [true], columns: {id: bigint}}\n"
            + "coordinator: {type: sequence, start: -3, step: 3, end: 10}"
      })
  void theBacklogOfRangesIsTheTransactionsThatARunThenCommits(String yaml) throws IOException {
    pipeline(yaml);
    txn("run", "--max-txns", "1").exits(0);
    txn("inspect").says("backlog         4 transactions");
    run().says("4 transactions committed");
    txn("inspect").says("backlog         none");
  }

  @Test
  void maxAgeCountsFromTheLastRunThatSucceededEvenAnIdleOne() throws Exception {
    pipeline(IDS + TO_OUT);
    txn("inspect", "--max-age", "1h").exits(3);
    run();
    txn("inspect", "--max-age", "1h").exits(0);
    write(".txn/p/succeeded", Instant.now().minusSeconds(7200).toEpochMilli() + "\n");
    txn("inspect", "--max-age", "1h").exits(3).says("stale", "2h 0m ago");
    write("in/1", "poison\n");
    txn("run").exits(1);
    txn("inspect", "--max-age", "1h").exits(3).says("failing");
    txn("skip", "--txid", "1", "--yes").exits(0);
    run();
    txn("inspect", "--max-age", "1h").exits(0);

    write(".txn/p/succeeded", Instant.now().plusSeconds(7200).toEpochMilli() + "\n");
    txn("inspect", "--max-age", "1h").exits(3);
    txn("inspect", "--max-age", "soon").exits(2).says("a duration such as");
  }

  @Test
  void colourIsOnlyForATerminalThatAllowsIt() throws IOException {
    pipeline(IDS + TO_OUT);
    run();
    assertThat(txn("inspect").out()).doesNotContain("\033");
    terminal = () -> "";
    assertThat(txn("inspect").out()).contains("\033[32mhealth");
    environment.put("NO_COLOR", "1");
    assertThat(txn("inspect").out() + txn("--help").out()).doesNotContain("\033");
  }

  @Test
  void quietPrintsOnlyWhatNeedsAPerson() throws IOException {
    pipeline(IDS.replace(", columns: {id: bigint}", "") + TO_OUT);
    ids("in/1", 1);
    assertThat(txn("run", "--quiet").exits(0).err())
        .matches("note: p: a new state is created in .*\n");
    ids("in/1b", 1);
    assertThat(txn("run", "--quiet")).isEqualTo(new Ran(0, "", ""));
    write("in/2", "poison\n");
    txn("run", "--quiet").exits(1).says("in/2:1");
    assertThat(txn("run", "--quiet", "--json").exits(1).json().get("type").asString())
        .isEqualTo("error");
  }

  @Test
  void maxTimeFinishesWhatItHasStartedAndAlwaysStartsOne() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    txn("run", "--max-time", "0s").exits(0).says("the time is up; 1 transaction committed");
    txn("run", "--follow", "--max-time", "2s").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void metricsAreWrittenAfterSuccessAndAfterEveryKindOfFailure() throws IOException {
    pipeline(IDS.replace("name: p", "name: 'p\"é'") + TO_OUT);
    ids("in/1", 1, 2);
    assertThat(metricsAfter(0))
        .containsEntry("records", "2")
        .containsEntry("backlog_bytes", "0")
        .doesNotContainEntry("last_success_timestamp_seconds", "0");
    assertThat(folder.resolve("m/p.prom"))
        .content(UTF_8)
        .contains("# TYPE txn_records gauge\ntxn_records{pipeline=\"p\\\"é\"} 2\n");
    assertThat(Files.readString(Manual.ROOT.resolve("man/txn-cron.7.md")))
        .contains(metricsAfter(0).keySet().stream().map(name -> "txn_" + name).toList());
    write("in/2", "poison\n");
    assertThat(metricsAfter(1)).containsEntry("unfinished_transactions", "1");
    append("pipeline.yaml", "wrong: key\n");
    assertThat(metricsAfter(2)).containsEntry("records", "2");
    pipeline("{{{");
    assertThat(metricsAfter(2)).containsEntry("records", "2");
    assertThat(folder.resolve("m/p.prom"))
        .content(UTF_8)
        .contains("txn_run_exit_code{pipeline=\"p\\\"é\"} 2\n");
  }

  @Test
  void metricsThatCannotBeWrittenStopNothing() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    shell("mkfifo pipe");
    txn("run", "--quiet", "--metrics", "nowhere/p.prom")
        .exits(0)
        .says("warning: cannot write the metrics");
    txn("run", "--metrics", "pipe").exits(0).says("is not a plain file");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  private Map<String, String> metricsAfter(int exitCode) throws IOException {
    Path file = Files.createDirectories(folder.resolve("m")).resolve("p.prom");
    txn("run", "--metrics", "m/p.prom").exits(exitCode);
    assertThat(Folders.list(file.getParent())).containsExactly(file);
    Map<String, String> values =
        Files.readAllLines(file).stream()
            .filter(line -> !line.startsWith("#"))
            .collect(
                Collectors.toMap(
                    line -> line.substring(4, line.indexOf('{')),
                    line -> line.substring(line.lastIndexOf(' ') + 1)));
    assertThat(values).containsEntry("run_exit_code", "" + exitCode);
    return values;
  }

  @Test
  void aRunThatGetsPastTheFailureEndsItThoughWorkIsLeft() throws IOException {
    pipeline(IDS + "max_pending: 2\nchecks: {no: from batch}\n" + TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    txn("run").exits(1);
    pipeline(IDS + TO_OUT);
    txn("run", "--max-txns", "1").exits(0);
    assertThat(inspect().get("last_error").isNull()).isTrue();
    txn("inspect", "--txid", "last").exits(0).says("1 of p");
  }

  @Test
  void runsBetweenSkippedTransactionsAreNoSuccess() throws IOException {
    pipeline(IDS + "mode: non-transactional\nchecks: {no: from batch}\n" + TO_OUT);
    ids("in/1", 1);
    run();
    run();
    txn("inspect", "--max-age", "1h").exits(3);
  }
}
