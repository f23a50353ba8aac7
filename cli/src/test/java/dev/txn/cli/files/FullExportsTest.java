package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Files that each hold a whole table, into a folder that then holds the latest. */
class FullExportsTest extends InFolder {
  private void exports(String coordinator, String rest) throws IOException {
    pipeline(
        "name: p\nretry: {attempts: 1}\ncoordinator: {type: files, settle: 0s, path: 'in/*', "
            + coordinator
            + "}\n"
            + "emitter: {type: jsonl, complete: true, columns: {id: bigint}}\n"
            + rest);
  }

  private Ran export(long... ids) throws IOException {
    ids("in/all", ids);
    return run();
  }

  @Test
  void newContentUnderTheSameNameIsTheNextBatchAndARewindBringsTheRowsBack() throws IOException {
    exports("", TO_OUT);
    export(1, 2);
    export(2, 3);
    export(2, 3).says("nothing new");
    assertThat(idsIn("out")).containsExactly(2L, 3L);
    export(1, 2);
    assertThat(filesIn("out")).containsExactly(folder.resolve("out/p-0000000003.jsonl"));
    txn("verify").exits(0);

    txn("rewind", "--to", "2", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(2L, 3L);
    txn("rewind", "--to", "1", "--yes", "--accept-changed").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("verify").exits(0);
    export(4);
    assertThat(idsIn("out")).containsExactly(4L);
  }

  @Test
  void aReplayNeverShowsTheRowsOfAnEarlierExport() throws IOException {
    exports("", TO_OUT);
    ids("in/1", 1);
    ids("in/2", 2);
    run();
    exports("", TO_OUT.replace("path: out", "path: out, sql: select id * 10 as id from batch"));
    txn("replay", "--txid", "1", "--yes");
    assertThat(filesIn("out")).containsExactly(folder.resolve("out/p-0000000002.jsonl"));
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(20L);
    txn("verify").exits(0);
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(idsIn("out"))
        .as("the replay has reached beneath the second export")
        .containsExactly(10L);
    txn("verify").exits(0);
  }

  @Test
  void eachTransactionHasOneExportOfAStreamInTheOrderOfTheirNumbers() throws IOException {
    pipeline(
        """
        name: p
        coordinator: {type: files, settle: 0s, path: "in/{stream}/*", after: delete}
        emitter: {type: jsonl, columns: {id: bigint}}
        streams:
          whole: {complete: true}
        outputs:
          out: {type: files, path: "out/{stream}"}
          all: {type: files, path: "all/{stream}", on_complete: append}
        """);
    for (int id : List.of(9, 10)) {
      ids("in/whole/export-" + id, id);
      ids("in/parts/" + id, id);
    }
    ids("in/whole/export-11", 10);
    run();
    assertThat(idsIn("out/whole")).containsExactly(10L);
    assertThat(idsIn("all/whole")).containsExactly(9L, 10L);
    assertThat(filesIn("out/parts")).hasSize(1);
    assertThat(filesIn("in")).isEmpty();
  }

  @Test
  void anOlderExportNeverReplacesANewerOne() throws IOException {
    exports("on_missing: report", TO_OUT);
    ids("in/1", 1);
    ids("in/3", 3);
    run();
    ids("in/1", 11);
    ids("in/2", 2);
    txn("run").exits(3).says("in/1 has changed", "in/2 is not read", "older export than in/3");
    assertThat(idsIn("out")).containsExactly(3L);

    Files.delete(folder.resolve("in/1"));
    exports("on_missing: report, on_change: append", TO_OUT);
    run();
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void anExportThatIsEmptyOrCutShortRemovesNoRow() throws IOException {
    exports("", TO_OUT);
    export(1, 2, 3);
    byte[] packed = gzip("{\"id\":1}\n{\"id\":2}\n");
    for (byte[] content :
        List.of(
            new byte[0],
            gzip(""),
            Arrays.copyOf(packed, packed.length - 9),
            "{\"id\":1}\n{\"id\":2}".getBytes(UTF_8),
            "{\"id\":1}\n{\"i".getBytes(UTF_8))) {
      write("in/all", content);
      Ran ran = txn("run", "--max-rejects", "1");

      assertThat(idsIn("out")).as(ran.toString()).contains(1L, 2L, 3L);
      assertThat(ran.err()).as("a word to the user").contains("in/all");
    }
    export(2);
    assertThat(idsIn("out")).containsExactly(2L);
    txn("verify").exits(0);
    ids("in/all", 5);
    txn("verify").exits(3).says("in/all has changed", "1 difference");
  }

  @Test
  void anExportWithABadRowFailsUnlessRejectsAreAllowedAndThenDeletesNoKey() throws IOException {
    exports("", TO_OUT + "  latest: {type: state, key: id}\n");
    export(1, 2);
    write("in/all", "{\"id\":1}\n{\"id\":\"x\"}\n{\"id\":3}\n");
    txn("run").exits(1);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("run", "--max-rejects", "1")
        .exits(0)
        .says("An output without a key holds only its good records");
    assertThat(query("select id from latest order by id")).containsExactly("1", "2", "3");
    assertThat(idsIn("out")).containsExactly(1L, 3L);
  }

  @Test
  void aCommitThatCouldNotMoveTheOldFilesIsFinishedByTheNextRun() throws IOException {
    exports("", TO_OUT.replace("path: out", "path: out, partition_by: id"));
    export(1, 2);
    Path obstacle = write("out/.txn-p/superseded/2/id=2", "");
    ids("in/all", 2, 3);
    txn("run").exits(1);
    assertThat(idsIn("out")).containsExactly(2L);

    Files.delete(obstacle);
    run();
    assertThat(idsIn("out")).containsExactly(2L, 3L);
    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void supersededFilesGoOnceTheyAreOlderThanKeepUndo() throws IOException {
    exports("", "keep: {undo: 0s}\n" + TO_OUT);
    export(1);
    export(2);
    export(3);

    assertThat(folder.resolve("out/.txn-p/superseded/2")).doesNotExist();
    txn("rewind", "--to", "1", "--yes", "--accept-changed").exits(2).says("keep.undo");
    assertThat(idsIn("out")).containsExactly(3L);
  }
}
