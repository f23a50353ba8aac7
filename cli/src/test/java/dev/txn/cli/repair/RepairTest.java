package dev.txn.cli.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The ways out of a pipeline that is stuck, or whose state and outputs have parted. */
class RepairTest extends InFolder {
  private static final String TWO = TO_OUT + "  second: {type: files, path: second}\n";

  /** Leaves transaction 1 prepared: "out" has it, and "second" does not. */
  private void stickAtTheSecondOutput() throws IOException {
    pipeline(IDS + TWO);
    ids("in/a", 1);
    Path obstacle = write("second/p-0000000001.jsonl", "");
    txn("run").exits(1);
    Files.delete(obstacle);
  }

  private void commit(long... ids) throws IOException {
    for (long id : ids) {
      ids("in/" + id, id);
    }
    run();
  }

  @Test
  void aPoisonRecordIsSkippedOnlyWithConsent() throws IOException {
    pipeline(IDS + "max_pending: 2\n" + TO_OUT);
    write("in/a", "poison\n");
    ids("in/b", 2);
    txn("run").exits(1);

    txn("skip", "--txid", "2", "--yes").exits(2).says("txn skip --txid 1");
    txn("skip", "--txid", "1").exits(3).says("--yes");
    terminal = () -> "no";
    txn("skip", "--txid", "1").exits(3).says("Go ahead?");
    assertThat(ofTransactions("status")).containsOnly("planned");
    terminal = () -> "y";
    txn("skip", "--txid", "1").exits(0).says("out: lacks it");
    run();

    assertThat(idsIn("out")).containsExactly(2L);
    txn("inspect", "--txid", "1").says("skipped on request", "in/a:1");
    ids("in/a", 1);
    txn("replay", "--txid", "1").exits(3).says("--accept-changed");
    txn("replay", "--txid", "1", "--accept-changed").exits(0);
    run().says("nothing new");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aSkippedTransactionThatWasPreparedCanBeDeliveredLater() throws IOException {
    stickAtTheSecondOutput();

    txn("skip", "--txid", "1", "--yes").exits(0).says("out: has it", "second: lacks it");
    commit(2);
    assertThat(idsIn("second")).containsExactly(2L);
    txn("replay", "--txid", "1").exits(0);

    assertThat(idsIn("second")).isEqualTo(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void changedInputThatAnotherTransactionTakesIsNotAcceptedAsWell() throws IOException {
    pipeline(IDS.replace("settle", "after: delete, settle") + TO_OUT);
    commit(1);
    ids("in/1", 5);
    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(3).says("the next run reads");

    pipeline(IDS + TO_OUT);
    write("in/1", "poison\n");
    txn("run").exits(1);
    txn("skip", "--txid", "2", "--yes").exits(0);
    ids("in/1", 5);
    run();
    txn("replay", "--txid", "2", "--accept-changed").exits(3).says("transaction 3 has read in/1");

    assertThat(idsIn("out")).containsExactly(1L, 5L);
  }

  @Test
  void adoptNamesAPreparedTransactionThatADeletedOutputOnceHad() throws Exception {
    stickAtTheSecondOutput();
    shell("rm -r out");

    txn("adopt").exits(3).says("\"out\" may lack transaction 1");
  }

  @Test
  void adoptNamesTheUnfinishedWorkOfAnOldStateAndHowToDeliverIt() throws Exception {
    pipeline(IDS + "max_pending: 2\n" + TO_OUT);
    write("in/a", "poison\n");
    ids("in/b", 2);
    txn("run").exits(1);
    txn("backup", "--to", "backup").exits(0);
    ids("in/a", 1);
    txn("run", "--max-txns", "1").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);

    txn("adopt", "--yes")
        .exits(0)
        .says("may be missing", "txn replay --txid 1..2 --accept-changed");
    txn("replay", "--txid", "1..2", "--accept-changed", "--yes").exits(0);
    run().says("nothing new");

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aRenamedOutputKeepsItsHistory() throws IOException {
    pipeline(IDS + TO_OUT);
    commit(1);
    pipeline(IDS + TO_OUT.replace("out:", "other:"));

    txn("adopt", "--yes").exits(0);

    txn("verify").exits(0);
  }

  @Test
  void anUnreadCursorNeedsItsSuccessor() throws IOException {
    write(
        "fetch.sh",
        "case $TXN_CURSOR in a) exit 1;; b) echo '{\"id\":2}'; echo c >$TXN_CURSOR_FILE;; esac");
    pipeline(
        "retry: {attempts: 1}\n"
            + "coordinator: {type: cursor, initial: a}\n"
            + "emitter: {type: exec, command: [sh, fetch.sh]}\n"
            + TO_OUT);
    txn("run").exits(1);

    txn("skip", "--txid", "1", "--yes").exits(2).says("--cursor NEXT");
    txn("skip", "--txid", "1", "--yes", "--cursor", "b").exits(0);
    run();

    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void correctedSqlReachesTheOutputThatStillLacksAPreparedTransaction() throws IOException {
    stickAtTheSecondOutput();
    pipeline(IDS + TWO.replace("}", ", sql: select id * 10 id from batch}"));

    run().says("staged again for second");

    assertThat(idsIn("out")).containsExactly(1L);
    assertThat(idsIn("second")).containsExactly(10L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anOutputThatIsRenamedOrRemovedWhileATransactionIsPreparedWaitsForAdopt(boolean renamed)
      throws IOException {
    stickAtTheSecondOutput();
    pipeline(IDS + (renamed ? TWO.replace("second:", "other:") : TO_OUT));

    txn("run").exits(2).says("txn adopt");
    txn("adopt").exits(3).says(renamed ? "is now called" : "is forgotten");
    txn("run").exits(2);
    txn("adopt", "--yes").exits(0);
    commit(2);

    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(idsIn("second")).isEqualTo(renamed ? List.of(1L, 2L) : List.of());
    txn("adopt").exits(0).says("nothing to adopt");
  }

  @Test
  void anOutputThatWasRestoredOrDeletedIsAdoptedAndRefilled() throws Exception {
    pipeline(IDS + TWO);
    commit(1);
    shell("cp -a out kept");
    commit(2, 3);
    shell("rm -r out second; mv kept out");

    txn("adopt", "--yes")
        .exits(0)
        .says("\"out\" may lack transactions 2 to 3", "\"second\" may lack transactions 1 to 3");
    for (String txid : ofTransactions("txid")) {
      txn("replay", "--txid", txid).exits(0);
    }
    commit(4);

    assertThat(idsIn("out")).isEqualTo(idsIn("second")).containsExactly(1L, 2L, 3L, 4L);
  }

  @Test
  void afterALostStateTxidsGoOnAboveTheMarks() throws Exception {
    pipeline(IDS + TO_OUT);
    commit(1, 2);
    shell("rm -r .txn in/1");
    txn("run").exits(4).says("txn adopt");

    txn("adopt", "--yes").exits(0).says("transactions 1 to 2", "may be repeated");
    run();

    assertThat(ofTransactions("txid")).containsExactly("3");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 2L);
  }

  @Test
  void aBackupReplacesADamagedStateAndAnOldOneLeadsOnThroughAdopt() throws Exception {
    write("fetch.sh", "echo \"{\\\"id\\\":$TXN_FROM}\"");
    String yaml =
        "name: p\n"
            + "coordinator: {type: sequence, end: 2}\n"
            + "emitter: {type: exec, command: [sh, fetch.sh]}\n"
            + TO_OUT;
    pipeline(yaml);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn("backup", "--to", "backup").exits(2);
    shell("rm .txn/p/log/*.sst");
    txn("run").exits(4).says("txn restore");

    txn("restore", "--from", "backup").exits(3);
    txn("restore", "--from", "backup", "--yes").exits(0);
    assertThat(inspect().get("kept_from").asInt()).isEqualTo(1);
    pipeline(yaml.replace("end: 2", "end: 4"));
    run();
    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L, 3L);

    shell("rm -r .txn");
    txn("restore", "--from", "backup").exits(0);
    txn("run").exits(4);
    txn("adopt", "--yes").exits(0).says("transactions 3 to 4");
    run();
    assertThat(ofTransactions("txid")).containsExactly("1", "2", "5", "6");
    assertThat(idsIn("out")).containsExactly(0L, 1L, 2L, 3L, 2L, 3L);
  }

  @Test
  void aBackupHoldsAPreparedTransactionWithItsFiles() throws Exception {
    stickAtTheSecondOutput();
    txn("backup", "--to", "backup").exits(0);
    shell("rm -r .txn in/a");

    txn("restore", "--from", "backup").exits(0);
    run();

    assertThat(idsIn("out")).isEqualTo(idsIn("second")).containsExactly(1L);
  }
}
