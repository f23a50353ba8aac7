package dev.txn.cli.erase;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code txn erase} beside the other repairs, and beside changes of the pipeline. */
class EraseAfterRepairTest extends WithPeople {
  private static final String OUT = "  out: {type: files, path: out}\n";
  private static final String SENT = "  sent: {type: exec, command: [sh, -c, 'cat >> sent']}\n";

  @Test
  void anOutputThatARewindHasLeftIsListedIfItMayHaveThePerson() throws IOException {
    pipeline(SOURCE + OUT + SENT);
    add(1, "ann", GONE);
    run();
    txn("rewind", "--to", "0", "--leave", "sent", "--yes").exits(0);
    run();

    txn("erase", "--column", "user_id", "--value", "nobody", "--yes").exits(0);
    for (int time = 0; time < 2; time++) {
      erase().exits(3).says("output \"sent\", which has rows of transaction 1");
    }
  }

  @Test
  void rowsFromBeforeALostStateAreListed() throws Exception {
    pipeline(CONSUMED + OUT + SENT);
    add(1, "ann", GONE);
    run();
    shell("rm -r .txn");
    txn("adopt", "--keep-extra", "--yes").exits(0);
    add(3, GONE);
    run();

    erase().exits(3).says("\"out\", which has rows of transaction 1", "\"sent\", which has rows");
  }

  @Test
  void aKeyThatEarlierSqlHasChangedIsListedOnceUndoIsOver() throws IOException {
    String yaml =
        SOURCE.replace("input: 7d", "undo: 0s")
            + "  t: {type: jdbc, url: 'jdbc:sqlite:db', table: t, key: [user_id], sql: 'select %s"
            + " user_id from batch'}\n";
    pipeline(yaml.formatted("lower(user_id)"));
    add(1, GONE);
    run();
    pipeline(yaml.formatted(""));
    add(2, "ann");
    run();

    erase().exits(3).says("output \"t\"");
  }

  @Test
  void theColumnThatKeepsAPersonOutCannotBeDropped() throws IOException {
    pipeline(SOURCE + OUT);
    add(1, "ann", GONE);
    run();
    erase().exits(0);

    pipeline(SOURCE.replace(", user_id: varchar", "") + OUT);
    txn("replay", "--txid", "1", "--refetch", "--yes").exits(2).says("erased by the column");
    add(3, GONE);
    txn("run").exits(2).says("erased by the column \"user_id\"");
    pipeline(SOURCE.replace("user_id: varchar", "who: {type: varchar, from: user_id}") + OUT);
    run();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aRenamedOutputKeepsTheSqlOfItsTransactions() throws IOException {
    String output = "  %s: {type: files, path: out, sql: 'select id * %d id, user_id from batch'}";
    pipeline(CONSUMED + output.formatted("out", 1));
    add(1, "ann", GONE);
    add(3, "bob", GONE);
    run();
    txn("prune", "--before", "2", "--yes").exits(0);
    pipeline(CONSUMED + output.formatted("renamed", 100));
    txn("adopt", "--yes").exits(0);

    Ran erased = erase();
    assertThat(idsIn("out")).containsExactly(1L, 3L);
    erased.exits(0);
  }

  @Test
  void aRunThatCannotFinishAnErasureSaysSoByItsExitCode() throws IOException {
    pipeline(SOURCE + "  t: {type: state, key: [id]}\n");
    add(1, "ann", GONE);
    run();
    txn("backup", "--to", "backup").exits(0);
    erase().exits(0);
    txn("restore", "--from", "backup", "--yes").exits(0);

    pipeline(
        SOURCE.replace("bigint", "date").replace("on_bad_record: reject", "")
            + "  t: {type: state, key: [id]}\n");
    txn("run").exits(3).says("the erasure is still unfinished");
  }

  @Test
  void aNewLineDoesNotPassForAnErasedOneAfterARewind() throws IOException {
    pipeline(SOURCE.replace("files, path", "tail, path").replace(", batch_files: 1", "") + SENT);
    add(1, "ann", GONE);
    run();
    txn("rewind", "--to", "0", "--leave", "sent", "--yes").exits(0);
    erase();
    append("in/1001", "{\"id\":3,\"user_id\":\"bob\"}\n");

    txn("run").exits(3).says("may mix new input");
    assertThat(Files.readAllLines(folder.resolve("sent"))).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"reset --leave sent --yes", "replay --txid 1 --refetch --append --yes"})
  void anOutputIsListedIfTheInputThatItHadIsForgotten(String repair) throws Exception {
    pipeline(SOURCE + OUT + SENT);
    add(1, "ann", GONE);
    run();
    shell("sed -i '$d' in/*");
    txn(repair.split(" ")).exits(0);
    run();

    erase().exits(3).says("\"sent\", which has rows from before a reset or a corrected input");
  }

  @Test
  void anErasureDoesNotReopenARewindThatIsOver() throws IOException {
    pipeline(
        IDS.replace("files, path", "tail, path").replace(", batch_files: 1", "")
            + "outputs:\n"
            + SENT);
    ids("in/log", 1, 2);
    run();
    txn("rewind", "--to", "0", "--leave", "sent", "--yes").exits(0);
    run();
    txn("erase", "--column", "id", "--value", "1", "--yes").exits(3);
    append("in/log", "{\"id\":3}\n");

    run();

    assertThat(folder.resolve("sent")).hasContent("{\"id\":1}\n{\"id\":2}\n{\"id\":3}");
  }

  @Test
  void theColumnThatKeepsAPersonOutCannotChangeItsKind() throws IOException {
    String csv = SOURCE.replace("jsonl", "csv") + OUT;
    pipeline(csv.replace("user_id: varchar", "user_id: integer"));
    write("in/1", "id,user_id\n1,007\n2,8\n");
    run();
    txn("erase", "--column", "user_id", "--value", "7", "--yes").exits(0);
    write("in/2", "id,user_id\n3,007\n");

    pipeline(csv);
    txn("run").exits(2).says("erased by the column", "the type that it had");
    pipeline(csv.replace(", columns: {id: bigint, user_id: varchar}", ""));
    txn("run").exits(2).says("the type that it had");
    pipeline(csv.replace("user_id: varchar", "user_id: bigint"));
    run();
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void aKeyedTableFromBeforeALostStateIsListedOnceItsUndoIsOver() throws Exception {
    pipeline(
        CONSUMED.replace("input: 7d", "undo: 0s")
            + "  t: {type: jdbc, url: 'jdbc:sqlite:db', table: t, key: id, sql: select id from"
            + " batch}\n");
    add(1, GONE);
    run();
    shell("rm -r .txn");
    txn("adopt", "--yes").exits(0);
    add(2, "ann");
    run();

    erase().exits(3).says("\"t\", which has rows of transaction 1");
    txn("reset", "--leave", "t", "--yes").exits(2).says("can take rows back");
  }

  @Test
  void theQuestionSaysThatChangedSettingsReachOtherPeople() throws IOException {
    pipeline(SOURCE + OUT);
    add(1, "NA", GONE);
    run();
    pipeline(SOURCE.replace("jsonl", "jsonl, nulls: [NA]") + OUT);

    txn("erase", "--column", "user_id", "--value", GONE)
        .exits(3)
        .says("have changed since transaction 1, so other people's rows");
  }
}
