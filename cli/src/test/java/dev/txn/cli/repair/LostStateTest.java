package dev.txn.cli.repair;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.Db;
import dev.txn.cli.InFolder;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A state or an output that is lost, restored or left behind is never passed over in silence. */
class LostStateTest extends InFolder {
  private static final String SQLITE = "jdbc, url: 'jdbc:sqlite:t.db', table: t";
  private static final String NOWHERE = "outputs:\n  sums: {type: state, key: [id]}\n";

  private void restoreFromBeforeTransactions2And3(String outputs) throws Exception {
    pipeline(IDS + outputs);
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    ids("in/3", 3);
    run();
    shell("rm -r .txn");
    txn("restore", "--from", "backup").exits(0);
  }

  @Test
  void rowsOfALostStateAreNamedAndCanBeRemoved() throws Exception {
    restoreFromBeforeTransactions2And3(TO_OUT);
    txn("adopt").exits(3).says("out/p-0000000002.jsonl");
    txn("adopt", "--yes")
        .exits(0)
        .says("out/p-0000000002.jsonl", "out/p-0000000003.jsonl", "--remove-extra");
    run();
    txn("verify")
        .exits(3)
        .says(
            "out/p-0000000002.jsonl", "out/p-0000000003.jsonl", "2 differences", "--remove-extra");
    txn("adopt", "--remove-extra").exits(3);
    assertThat(idsIn("out")).hasSize(5);
    txn("adopt", "--remove-extra", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    txn("verify").exits(0);
    run().says("nothing new");
  }

  @ParameterizedTest
  @ValueSource(strings = {SQLITE, "iceberg, catalog: lake, table: a.t"})
  void aKeyedTableThatWasRewoundAfterTheBackupIsReportedUntilItIsReplayed(String place)
      throws Exception {
    repairAndRestore(place, "rewind --to 1");
    txn("adopt", "--remove-extra", "--yes").exits(0).says("\"t\" lacks transaction 2");
    txn("run").exits(3).says("txn replay --txid 2..");
    txn("status").exits(3);

    txn("replay", "--txid", "2..", "--yes").exits(0);
    run();
    txn("status").exits(0);
    assertThat(place.equals(SQLITE) ? sumInSqlite() : query("select n from t"))
        .containsExactly("3");
  }

  @ParameterizedTest
  @ValueSource(strings = {"rewind --to 0", "reset", "replay --txid 1.."})
  void anyOtherRepairAfterTheBackupIsReportedUntilItIsAccepted(String repair) throws Exception {
    repairAndRestore(SQLITE, repair);
    txn("adopt", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);
    txn("run").exits(3).says("a repair came after the backup", "txn reset");
    txn("adopt", "--yes").exits(0).says("It is accepted");
    run();
    txn("status").exits(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"rewind --to 1", "rewind --to 0", "reset"})
  void filesThatARepairAfterTheBackupHasTakenAwayAreReported(String repair) throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    ids("in/3", 3);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn((repair + " --yes").split(" ")).exits(0);
    txn("run", "--max-txns", "1").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);

    txn("run").exits(3).says("\"out\" may differ from the state", "txn replay --txid 1..");
    txn("status").exits(3);
    txn("verify").exits(3).says("txn replay --txid " + (repair.endsWith("0") ? 1 : 2) + "..");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    txn("adopt", "--yes").exits(0);
    run();
    txn("status").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRepairAfterTheBackupStaysReportedIfOnlyLaterTransactionsAreRewound(boolean isKeyed)
      throws Exception {
    pipeline(isKeyed ? sums(SQLITE, "id") : IDS + TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    ids("in/3", 3);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn("rewind", "--to", "1", "--yes").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);
    txn("rewind", "--to", "2", "--yes").exits(0);

    txn("run").exits(3).says("the backup");
    txn("status").exits(3);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void aSkipThatWasReplayedCountsAmongWhatARewindAfterTheBackupHasTaken(int kept) throws Exception {
    pipeline(kept == 1 ? sums(SQLITE, "id") : IDS + TO_OUT);
    if (kept == 1) {
      ids("in/1", 1);
      run();
    }
    String skipped = String.valueOf(kept + 1);
    write("in/2", "not json\n");
    txn("run").exits(1);
    txn("skip", "--txid", skipped, "--yes").exits(0);
    ids("in/2", 2);
    txn("replay", "--txid", skipped, "--accept-changed", "--yes").exits(0);
    ids("in/3", 3);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn("rewind", "--to", String.valueOf(kept), "--yes").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);

    if (kept == 1) {
      txn("run").exits(3).says("txn replay --txid 2..");
      txn("replay", "--txid", "2..", "--yes").exits(0);
      assertThat(sumInSqlite()).containsExactly("6");
    } else {
      txn("rewind", "--to", "1", "--yes").exits(0);
      txn("run").exits(3).says("the backup");
    }
  }

  @Test
  void aKeyedTableStaysReportedUntilItHasEachRewoundTransaction() throws Exception {
    pipeline(sums(SQLITE, "id"));
    ids("in/1", 1);
    ids("in/2", 2);
    ids("in/3", 3);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn("rewind", "--to", "1", "--yes").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);
    txn("run").exits(3);

    txn("replay", "--txid", "2", "--yes").exits(0);
    run();
    txn("status").exits(3);
    txn("replay", "--txid", "3", "--yes").exits(0);
    run();
    txn("status").exits(0);
    assertThat(sumInSqlite()).containsExactly("6");
  }

  @Test
  void sumsWhoseExtraRowsArePastUndoAreRefusedUntilTheTableIsDropped() throws Exception {
    pipeline(sums(SQLITE, "id") + "keep: {undo: 0s}\n");
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    run();
    txn("restore", "--from", "backup", "--yes").exits(0);

    txn("adopt", "--remove-extra", "--yes").exits(2).says("would count them twice");
    shell("rm t.db");
    txn("adopt", "--remove-extra", "--yes").exits(0);
    txn("replay", "--txid", "1..", "--yes").exits(0);
    run();
    assertThat(sumInSqlite()).containsExactly("3");
  }

  @Test
  void rowsThatWereRemovedAreNotListedByAnErasure() throws Exception {
    restoreFromBeforeTransactions2And3(sums(SQLITE, "id").substring(IDS.length()));
    txn("adopt", "--remove-extra", "--yes").exits(0);
    run();

    txn("erase", "--column", "id", "--value", "2", "--yes").exits(0);
    assertThat(sumInSqlite()).containsExactly("4");
  }

  @Test
  void aCompleteBatchThatEqualsTheBackupsIsDeliveredAgain() throws Exception {
    pipeline(IDS.replace("type: jsonl", "type: jsonl, complete: true") + TO_OUT);
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    run();
    shell("rm in/2");
    ids("in/3", 1);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--keep-extra", "--yes").exits(0);

    run();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aTransactionThatWasPreparedInTheBackupKeepsItsDedupeKeys() throws Exception {
    pipeline(IDS + TO_OUT + "  seen: {type: state, key: id}\ndedupe: {key: [id]}\n");
    ids("in/1", 1);
    write("out/p-0000000001.jsonl", "");
    txn("run").exits(1);
    txn("backup", "--to", "backup").exits(0);
    shell("rm out/p-*");
    ids("in/2", 1, 2);
    run();
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);

    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aReaderIsToldOfKeptRowsThatItWillNeverGet() throws Exception {
    restoreFromBeforeTransactions2And3(TO_OUT);
    shell("rm in/2 in/3");
    txn("adopt", "--keep-extra", "--yes").exits(0);
    run();
    write(
        "down/down.yaml",
        "coordinator: {type: pipeline, file: ../pipeline.yaml, output: out}\n"
            + "emitter: {type: pipeline}\n"
            + TO_OUT);

    txn("run", "down/down.yaml").exits(3).says("lost its record of transactions 2 to 3");
    txn("run", "down/down.yaml").exits(0);
  }

  private List<String> sumInSqlite() throws Exception {
    return new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("t.db")).rows("select n from t");
  }

  private static String sums(String place, String value) {
    return IDS
        + "outputs:\n  t: {type: %s, sql: 'select 1 k, %s n from batch', key: [k], merge: {n: sum}}\n"
            .formatted(place, value);
  }

  private void repairAndRestore(String place, String repair) throws Exception {
    pipeline(sums(place, "id"));
    ids("in/1", 1);
    ids("in/2", 2);
    run();
    txn("backup", "--to", "backup").exits(0);
    pipeline(sums(place, repair.startsWith("replay") ? "2 * id" : "id"));
    txn((repair + " --yes").split(" ")).exits(0);
    run();
    txn("restore", "--from", "backup", "--yes").exits(0);
  }

  @Test
  void aReplayDoesNotBringBackWhatAnUnseenCompleteBatchHasReplaced() throws Exception {
    pipeline(IDS.replace("type: jsonl", "type: jsonl, complete: true") + TO_OUT);
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    run();
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--keep-extra", "--yes").exits(0);

    txn("replay", "--txid", "1", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void orTheyCanBeKept() throws Exception {
    restoreFromBeforeTransactions2And3(TO_OUT);
    shell("rm in/2 in/3");
    txn("adopt", "--keep-extra", "--yes").exits(0);
    txn("verify").exits(0).says("Not examined: the rows of transactions 2 to 3 in output \"out\"");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aKeyedTableTakesThemBackOnceNothingIsOnTopOfThem() throws Exception {
    restoreFromBeforeTransactions2And3(
        """
        outputs:
          db: {type: jdbc, url: 'jdbc:sqlite:t.db', table: t, sql: 'select 1 as k, id as n from batch', key: [k], merge: {n: sum}}
        """);
    txn("adopt", "--yes").exits(0);
    run();
    txn("adopt", "--remove-extra", "--yes").exits(2).says("txn rewind --to 3");
    txn("rewind", "--to", "3", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes")
        .exits(0)
        .says("The rows of transactions 2 to 3 in output \"db\" will be removed");
    run();
    assertThat(
            new Db(Db.Kind.SQLITE, "jdbc:sqlite:" + folder.resolve("t.db")).rows("select n from t"))
        .containsExactly("6");
    txn("verify").exits(0);
  }

  @Test
  void anIdleRunNoticesAStaleRestore() throws Exception {
    restoreFromBeforeTransactions2And3(TO_OUT);
    shell("rm in/2 in/3");
    txn("run").exits(4).says("restored or copied");
  }

  @Test
  void onAServerOnlyTheFirstIdleRunAfterARestoreAsks() throws Exception {
    Db db = Db.create(Db.Kind.POSTGRES, folder);
    restoreFromBeforeTransactions2And3("outputs:\n  db: {" + db.login() + ", table: t}\n");
    shell("rm in/2 in/3");
    txn("run").exits(4).says("restored or copied");
    txn("run").exits(4);
    txn("adopt", "--yes").exits(0);
    run();
    run().says("p: nothing new. Not checked, since there was nothing to deliver: db.");
  }

  @Test
  void anIdleRunNoticesALostOutput() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    run();
    shell("rm -r out");
    txn("run").exits(4).says("has lost this pipeline's mark");
  }

  @Test
  void inspectTellsALostStateFromANewPipelineAndRefusalsCreateNothing() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    txn("inspect").exits(0).says("has not run yet");
    run();
    shell("rm -r .txn");
    for (String command : List.of("inspect", "check", "run")) {
      txn(command).exits(4).says("a state was deleted");
    }
    txn("adopt").exits(3);
    assertThat(folder.resolve(".txn")).doesNotExist();
  }

  @Test
  void aNewStateIsAnnouncedEvenByAQuietRun() throws Exception {
    pipeline(IDS + NOWHERE);
    ids("in/1", 1);
    run();
    shell("rm -r .txn");
    txn("run", "-q").exits(0).says("a new state is created in " + folder.resolve(".txn/p"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "mkdir disk; mv .txn/p disk/p; ln -s ../disk/p .txn/p"})
  void aRestoreThatIsKilledBetweenItsRenamesLeavesTheNewState(String link) throws Exception {
    pipeline(IDS + NOWHERE);
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    run();
    shell(
        link
            + "\n"
            + "real=$(readlink -f .txn/p); cp -a backup $real.restoring; mv $real"
            + " $real.before-1");
    assertThat(inspect().get("last_committed").asLong()).isEqualTo(1);
    txn("inspect", ".txn/p").exits(0);
    assertThat(run().says("transaction 2 committed").err()).isEmpty();
    assertThat(folder.resolve(".txn/p/txn-state")).exists();
    assertThat(Files.isSymbolicLink(folder.resolve(".txn/p"))).isEqualTo(!link.isEmpty());
  }

  @Test
  void aMarkFromARewindIsNotCalledOneFromAnotherTransaction() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    run();
    txn("backup", "--to", "backup").exits(0);
    txn("rewind", "--to", "1", "--yes").exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("check").exits(4).says("both have got as far as transaction 2", "replay or rewind");
  }

  @Test
  void aRefusedRunIsTheLastErrorUntilOneBegins() throws Exception {
    pipeline(IDS + TO_OUT);
    ids("in/1", 1);
    run();
    Map<String, String> mistakes =
        Map.of(
            IDS + TO_OUT + "wrong: key\n",
            "no setting \"wrong\"",
            IDS + "outputs: {{\n",
            "not valid YAML",
            IDS + NOWHERE,
            "was removed or renamed");
    for (Map.Entry<String, String> mistake : mistakes.entrySet()) {
      pipeline(mistake.getKey());
      txn("run").exits(2);
      assertThat(inspect().get("health").asString()).isEqualTo("failing");
      assertThat(inspect().at("/last_error/message").asString()).contains(mistake.getValue());
      pipeline(IDS + TO_OUT);
      run();
      assertThat(inspect().get("health").asString()).isEqualTo("ok");
    }
  }

  @Test
  void aRefusalBesideAFollowerEndsWithItsNextPass() throws Exception {
    pipeline(IDS + "outputs: {o: {type: exec, command: [cp, refused, .txn/p/refused]}}\n");
    write("refused", "{\"at\":\"2026-01-01T00:00:00Z\",\"message\":\"a variable is not set\"}");
    ids("in/1", 1);
    run();
    assertThat(inspect().get("health").asString()).isEqualTo("ok");
  }

  @Test
  void anIdleRunNoticesALostIcebergFolder() throws Exception {
    pipeline(IDS + "outputs: {t: {type: iceberg, catalog: lake, table: db.t}}\n");
    ids("in/1", 1);
    run();
    run();
    shell("rm -r lake");
    txn("run").exits(4).says("has lost this pipeline's mark");
    assertThat(folder.resolve("lake")).doesNotExist();
  }

  @Test
  void adoptSaysOnceWhatIsTrueOfSeveralOutputs() throws Exception {
    restoreFromBeforeTransactions2And3(
        TO_OUT + "  b: {type: files, path: b}\n  c: {type: files, path: c}\n");
    Ran adopted =
        txn("adopt", "--remove-extra", "--yes")
            .exits(0)
            .says("outputs \"out\", \"b\", \"c\" has extra rows of transactions 2 to 3");
    assertThat(adopted.out().lines()).hasSize(5);
    assertThat(idsIn("c")).containsExactly(1L);
  }
}
