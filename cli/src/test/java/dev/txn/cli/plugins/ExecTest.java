package dev.txn.cli.plugins;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ExecTest extends InFolder {
  private void program(String coordinator, String more, String script) throws IOException {
    write("fetch.sh", "row() { echo \"{\\\"id\\\":$1}\"; }\n" + script);
    pipeline(
        "name: p\nretry: {backoff: 1ms}\ncoordinator: "
            + coordinator
            + "\nemitter: {type: exec, command: [sh, fetch.sh], columns: {id: bigint}}\n"
            + more
            + TO_OUT);
  }

  @Test
  void rangesAreHalfOpenAndCommitInOrderThoughTheyEndOutOfOrder() throws IOException {
    program(
        "{type: sequence, start: 1, step: 2, end: 6}",
        "max_pending: 3\nchecks: {c: from batch where id < txn_from() or id >= txn_to()}\n",
        """
        while [ $TXN_TXID = 1 ] && [ ! -e done3 ]; do sleep 0.01; done
        for i in $(seq $TXN_FROM $((TXN_TO - 1))); do row $i; done
        touch done$TXN_TXID
        """);

    assertThat(run().out()).containsSubsequence("transaction 1", "transaction 2", "transaction 3");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L, 5L);
  }

  @Test
  void whatAFailedProgramPrintedIsDroppedAndAttemptsCountAcrossRuns() throws IOException {
    program(
        "{type: sequence, end: 1}",
        "",
        "row $TXN_ATTEMPT; [ $TXN_ATTEMPT = 5 ] || { echo 'Error 503'; echo busy >&2; exit 9; }");

    txn("run").exits(1).says("sh exited with 9: busy (tried 3 times)");
    run();

    assertThat(idsIn("out")).containsExactly(5L);
  }

  @Test
  void aTimeoutKillsTheProgramWithItsChildren() throws Exception {
    program(
        "{type: sequence, end: 1}",
        "timeout: 2s\n",
        "[ -e child ] || { trap 'touch tidied; exit' TERM; echo waiting for godot >&2; (while :; do"
            + " echo >>child; sleep 0.02; done &); sleep 60; }; row 1");

    run().says("not done after 2s", "sh was ended: waiting for godot");

    long size = Files.size(folder.resolve("child"));
    Thread.sleep(200);
    assertThat(folder.resolve("child")).hasSize(size);
    assertThat(folder.resolve("tidied")).exists();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void whatAChildPrintsAfterTheProgramHasExitedStillArrives() throws IOException {
    program("{type: sequence, end: 1}", "", "(sleep 0.3; row 2) & row 1");

    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aTokenThatTheProgramInheritsIsMasked() throws IOException {
    environment.put("API_TOKEN", "hunter2222");
    program("{type: sequence, end: 1}", "", "echo 'Bearer hunter2222' >&2; exit 1");

    assertThat(txn("run").exits(1).says("Bearer ${API_TOKEN}").err()).doesNotContain("hunter");
  }

  @Test
  void aCursorGoesOnUntilNothingIsLeftAndThatTxidIsUsedLater() throws IOException {
    program(
        "{type: cursor, initial: '0'}",
        "",
        "next=$((TXN_CURSOR + 1)); if [ $next -le $(cat last) ]; then row $next; echo $next"
            + " >$TXN_CURSOR_FILE; fi");
    write("last", "2");
    run();
    run().says("nothing new");
    write("last", "3");
    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    assertThat(ofTransactions("txid")).containsExactly("1", "2", "3");
    assertThat(inspect().at("/transactions/2/metadata").toString())
        .isEqualTo("{\"from\":\"2\",\"to\":\"3\"}");
    txn("prune", "--before", "99", "--yes").exits(0);
    assertThat(txn("replay", "--txid", "2", "--print").exits(0).out()).isEqualTo("{\"id\":2}\n");
  }

  @Test
  void rowsWithoutANewCursorAreRefused() throws IOException {
    program("{type: cursor}", "", "row 1");

    txn("run").exits(1).says("no new position");
    assertThat(idsIn("out")).isEmpty();
  }

  @Test
  void aCursorThatAlwaysMovesDoesNotKeepAnIdleRunGoing() throws IOException {
    program("{type: cursor}", "", "echo x$TXN_CURSOR >$TXN_CURSOR_FILE");

    run();

    assertThat(ofTransactions("records")).containsExactly("0", "0", "0");
  }

  @Test
  void aSequenceCannotBeRestartedElsewhere() throws IOException {
    program("{type: sequence, end: 1}", "", "row 1");
    run();
    program("{type: sequence, start: 5, end: 9}", "", "row 1");

    txn("run").exits(2).says("began at 0");
  }

  @Test
  void aProgramThatFloodsStandardErrorIsEnded() throws IOException {
    program(
        "{type: sequence, end: 1}",
        "",
        "[ $TXN_ATTEMPT = 2 ] || yes 'disk is on fire, and has been for a while now' >&2; row 1");
    run().says("more than 256MiB of messages", "disk is on fire");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void anOutputThatFailsAfterReceivingSeesTheSameKeyAgainAndAReplayAnother() throws IOException {
    write(
        "load.sh",
        "echo $TXN_IDEMPOTENCY_KEY $TXN_TXID $(cat) >>got; [ $(wc -l <got) -gt 4 ] || { echo no"
            + " room >&2; exit 7; }");
    pipeline(IDS + "outputs: {load: {type: exec, command: [sh, load.sh]}}\n");
    ids("in/a", 1);
    txn("check").exits(0).says("at least once");
    txn("run").exits(1).says("sh exited with 7: no room");
    run();
    assertThat(Set.copyOf(Files.readAllLines(folder.resolve("got"))))
        .singleElement()
        .asString()
        .endsWith(" 1 {\"id\":1}");
    txn("replay", "--txid", "1").exits(0).says("left alone");
    txn("rewind", "--to", "0", "--yes").exits(2).says("cannot take back", "--append");
    txn("replay", "--txid", "1", "--append").exits(0).says("delivered 1 row");
    assertThat(Set.copyOf(Files.readAllLines(folder.resolve("got")))).hasSize(2);
  }

  @Test
  void anOutputThatHangsIsEndedWithItsChildren() throws Exception {
    write("load.sh", "echo stuck >&2; sleep 600 & echo $! >child; wait");
    pipeline(
        IDS.replace("backoff: 1ms", "attempts: 1")
            + "timeout: 5s\noutputs: {load: {type: exec, command: [sh, load.sh]}}\n");
    ids("in/a", 1);
    txn("run").exits(1).says("was not done within \"timeout\": stuck");
    shell("! grep -qs 'State:.[RS]' /proc/$(cat child)/status");
  }

  @Test
  void aMissingProgramIsNotRetried() throws IOException {
    pipeline(
        "coordinator: {type: sequence}\n"
            + "emitter: {type: exec, command: [./absent], format: lines}\n");

    assertThat(txn("run").exits(1).says("cannot start ./absent: No such file").err())
        .doesNotContain("trying again");
  }
}
