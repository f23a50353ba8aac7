package dev.txn.cli.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.RealProcess;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProcessIT extends RealProcess {
  private static final int KILLS = 8;
  private static final int TRANSACTIONS = 200;
  private static final int ROWS = 20;
  private static final String TWO_OUTPUTS =
      TO_OUT
          + "  second: {type: files, path: second}\n"
          + "  seen: {type: state, sql: 'select id, 1 n from batch', key: [id], merge: {n: sum}}\n";

  @ParameterizedTest
  @ValueSource(strings = {"basic", "opaque"})
  void afterRepeatedSigkillBothOutputsHaveEveryRecordOnceInOrder(String mode) throws Exception {
    if (mode.equals("basic")) {
      pipeline(IDS + "max_pending: 3\n" + TWO_OUTPUTS);
      for (long i = 0; i < TRANSACTIONS; i++) {
        ids("in/" + (1000 + i), LongStream.range(i * ROWS, (i + 1) * ROWS).toArray());
      }
    } else {
      // Each attempt ends somewhere else.
      write(
          "fetch.sh",
          "to=$((TXN_CURSOR + 10 + $$ % 20)); [ $to -lt $1 ] || to=$1\n"
              + "seq -f '{\"id\":%.0f}' $TXN_CURSOR $((to - 1)); echo $to >$TXN_CURSOR_FILE\n");
      pipeline(
          "name: p\n"
              + "coordinator: {type: cursor, initial: 0}\n"
              + "emitter: {type: exec, columns: {id: bigint}, command: [sh, fetch.sh, "
              + TRANSACTIONS * ROWS
              + "]}\n"
              + TWO_OUTPUTS);
    }
    Random random = new Random(4);

    for (int kill = 0; kill < KILLS; kill++) {
      Process process = start("run");
      int goal = takeDelivered() + 2;
      await(() -> takeDelivered() >= goal);
      Thread.sleep(random.nextInt(30));
      assertThat(process.destroyForcibly().waitFor()).as("killed in mid-run").isEqualTo(137);
    }
    finish(start("run")).exits(0);
    takeDelivered();

    List<Long> all = LongStream.range(0, TRANSACTIONS * ROWS).boxed().toList();
    assertThat(idsIn("taken")).isEqualTo(all);
    assertThat(idsIn("second")).isEqualTo(all);
    assertThat(query("select count(*), min(n), max(n) from seen"))
        .containsExactly(all.size() + ",1,1");
    assertThat(ofTransactions("status")).containsOnly("committed");
  }

  @Test
  void aReplayThatIsKilledIsFinishedByTheNextRun() throws Exception {
    String yaml =
        IDS
            + TO_OUT.replace("}", ", sql: select 1 * id as id from batch}")
            + "  all: {type: state, sql: 'select 0 k, 1 * id as id from batch', key: [k], merge:"
            + " {id: sum}}\n";
    pipeline(yaml);
    for (int i = 100; i < 200; i++) {
      ids("in/" + i, i);
    }
    run();
    pipeline(yaml.replace("1 * id", "2 * id"));
    Process replay = start("replay", "--txid", "2..", "--yes");
    await(() -> Files.readString(folder.resolve("out/p-0000000003.jsonl")).contains("204"));
    replay.destroyForcibly().waitFor();
    txn("inspect").says("a replay is unfinished");
    txn("backup", "--to", "backup").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    run().says("finished first");
    List<Long> right =
        LongStream.range(100, 200).map(id -> id == 100 ? id : 2 * id).boxed().toList();
    assertThat(idsIn("out")).isEqualTo(right);
    assertThat(query("select id from \"all\""))
        .containsExactly(right.stream().reduce(0L, Long::sum).toString());
    txn("verify").exits(0);
  }

  @Test
  void aSecondRunIsTurnedAwayAndAThirdRecoversFromAKill() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    Process first = start("run", "--follow");
    await(() -> inspect().get("last_committed").asLong() == 1);

    txn("run").exits(75).says("another txn is writing");
    assertThat(inspect().get("running").asBoolean()).isTrue();
    assertThat(
            txn("backup", "--to", "backup", "--json").exits(0).json().get("last_committed").asInt())
        .isEqualTo(1);
    assertThat(txn("replay", "--txid", "1", "--print").exits(0).out()).isEqualTo("{\"id\":1}\n");
    first.destroyForcibly().waitFor();
    ids("in/b", 2);
    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"INT", "TERM"})
  void aSignalStopsCleanlyEvenInAStuckAttempt(String signal) throws Exception {
    write(
        "fetch.sh",
        "[ $TXN_TXID$TXN_ATTEMPT != 21 ] || { touch stuck; sleep 600; }; echo"
            + " \"{\\\"id\\\":$TXN_FROM}\"");
    pipeline(
        "coordinator: {type: sequence, end: 3}\n"
            + "emitter: {type: exec, columns: {id: bigint}, command: [sh, fetch.sh]}\n"
            + TO_OUT);
    // A shell's background jobs ignore SIGINT, and this test may be one.
    Process process = startUnder(List.of("env", "--default-signal"), "run", "--follow");
    await(() -> Files.exists(folder.resolve("stuck")));

    new ProcessBuilder("sh", "-c", "kill -" + signal + " " + process.pid()).start().waitFor();

    finish(process).exits(0).says("stopped on request", "The next run finishes 1 transaction");
    run();
    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L);
  }

  @Test
  void followPicksUpAFileWhoseNameIsNotAsciiWithNoLocale() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    Process process = start("run", "--follow", "--max-txns", "2");
    await(() -> idsIn("out").size() == 1);
    ids("b", 2);

    new ProcessBuilder("sh", "-c", "mv b \"in/$(printf '\\303\\251')\"")
        .directory(folder.toFile())
        .start()
        .waitFor();

    finish(process).exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("inspect").says("in/é");
  }

  /**
   * Plays a consumer that moves each file away at once. A file that came twice would fail the move.
   */
  private int takeDelivered() throws IOException {
    Path taken = Files.createDirectories(folder.resolve("taken"));
    for (Path file : Folders.list(folder.resolve("out"))) {
      if (file.toString().endsWith(".jsonl")) {
        Files.move(file, taken.resolve(file.getFileName()));
      }
    }
    return Folders.list(taken).size();
  }

  @Test
  void aLongRunShowsItsProgressAtATerminalAndNowhereElse() throws Exception {
    assumeInstalled("script");
    // The program goes on once the test has seen the line.
    pipeline(
        """
        coordinator: {type: sequence, end: 1}
        emitter: {type: exec, format: lines, command: [sh, -c, 'seq 99999; until [ -e seen ]; do sleep 0.1; done']}
        """
            + TO_OUT);
    Process watched =
        startUnder(List.of("sh", "-c", "exec script -qec \"$*\" /dev/null", "-"), "run");
    await(() -> Files.readString(folder.resolve("said")).contains(" a second"));
    write("seen", "");
    finish(watched)
        .exits(0)
        .says("KiB, ", "\r\033[Kpipeline: transaction 1 committed: 99,999 records");

    pipeline(
        Files.readString(folder.resolve("pipeline.yaml"))
            .replace("end: 1", "end: 2")
            .replace("seq 99999;", "seq 99999; sleep 2;"));
    assertThat(finish(start("run")).exits(0).err()).doesNotContain("\033", "a second");
  }
}
