package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code after: delete} and {@code move}, beside writers and kills. */
class SourceRemovalTest extends InFolder {
  private static final String DELETE = "after: delete";
  private static final String MOVE = "after: move, move_to: done";
  private static final String CLAIM = "in/.txn-p-1-0";

  private void configure(String settings) throws IOException {
    pipeline(IDS.replace("settle", settings + ", settle") + TO_OUT);
  }

  /** Leaves in/a read and not removed, by a delivery that fails. The next run commits it. */
  private void readWithoutRemoving(String settings) throws IOException {
    configure(settings);
    ids("in/a", 1, 2);
    Path obstacle = write("out/p-0000000001.jsonl", "");
    txn("run").exits(1);
    Files.delete(obstacle);
  }

  @ParameterizedTest
  @ValueSource(strings = {DELETE, MOVE})
  void aFileThatGrowsBeforeItsRemovalIsReportedAndNeitherRemovedNorReadTwice(String after)
      throws IOException {
    readWithoutRemoving(after);
    append("in/a", "{\"id\":3}\n");
    for (int run = 0; run < 2; run++) {
      txn("run")
          .exits(3)
          .says("in/a has changed since transaction 1", "neither removed nor read again");
      assertThat(idsIn("out")).containsExactly(1L, 2L);
      assertThat(idsIn("in")).containsExactly(1L, 2L, 3L);
    }
    ids("in/rest", 3);
    Files.delete(folder.resolve("in/a"));
    run();
    ids("in/a", 4);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @Test
  void aChangedFileIsRemovedOnceItIsAsItWasRead() throws IOException {
    readWithoutRemoving(DELETE);
    ids("in/a", 7);
    txn("run").exits(3);
    ids("in/a", 1, 2);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @Test
  void onChangeAppendReadsANameThatIsReusedBeforeItsRemoval() throws IOException {
    readWithoutRemoving(DELETE + ", on_change: append");
    ids("in/a", 3);
    run();
    ids("in/a", 3);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 3L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFileStaysWhileAWriterHasItOpen(boolean writesMore) throws IOException {
    configure(DELETE);
    try (OutputStream writer = Files.newOutputStream(write("in/a", ""))) {
      writer.write("{\"id\":1}\n".getBytes(UTF_8));
      run().says("in/a is still open for writing");
      writer.write((writesMore ? "{\"id\":2}\n" : "").getBytes(UTF_8));
    }
    txn("run").exits(writesMore ? 3 : 0);
    assertThat(idsIn("out")).containsExactly(1L);
    assertThat(idsIn("in")).isEqualTo(writesMore ? List.of(1L, 2L) : List.of());
  }

  @Test
  void aReaderDoesNotHoldARemovalUp() throws IOException {
    configure(DELETE);
    ids("in/a", 1);
    try (InputStream reader = Files.newInputStream(folder.resolve("in/a"))) {
      run();
      assertThat(reader).hasContent("{\"id\":1}\n");
    }
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({"false,false", "false,true", "true,false", "true,true"})
  void aClaimThatAKillHasLeftIsJudgedByItsContent(boolean hasGrown, boolean isNameTaken)
      throws IOException {
    readWithoutRemoving(DELETE);
    Files.move(folder.resolve("in/a"), folder.resolve(CLAIM));
    append(CLAIM, hasGrown ? "{\"id\":3}\n" : "");
    if (isNameTaken) {
      ids("in/a", 9);
    }
    for (int run = 0; run < 2; run++) {
      txn("run").exits(hasGrown ? 3 : 0);
      assertThat(idsIn("out")).isEqualTo(isNameTaken ? List.of(1L, 2L, 9L) : List.of(1L, 2L));
      assertThat(idsIn("in")).isEqualTo(hasGrown ? List.of(1L, 2L, 3L) : List.of());
    }
    assertThat(folder.resolve(CLAIM)).doesNotExist();
  }

  @Test
  void aFileThatAKillHasLeftWithBothNamesIsNotReadAgain() throws IOException {
    readWithoutRemoving(DELETE);
    Files.createLink(folder.resolve(CLAIM), folder.resolve("in/a"));
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @Test
  void aMoveThatFailsIsFinishedLaterAndTheNameIsNewMeanwhile() throws IOException {
    configure(MOVE);
    Path obstacle = write("done", "");
    ids("in/a", 1);
    run().says("cleaning up the source failed");
    ids("in/a", 2);
    run();
    Files.delete(obstacle);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(idsIn("done")).containsExactly(1L, 2L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @ParameterizedTest
  @ValueSource(strings = {"mv in away", "mv in away; mkdir in"})
  void aFileIsNotForgottenWhileItsFolderIsOutOfReach(String unmount) throws Exception {
    readWithoutRemoving(DELETE);
    shell(unmount);
    run();
    shell("rm -rf in; mv away in");
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    assertThat(folder.resolve("in")).isEmptyDirectory();
  }

  @Test
  void aRewindDoesNotBringBackTheNameOfAFileThatIsRemoved() throws IOException {
    pipeline(IDS.replace("settle", DELETE + ", settle") + "max_pending: 2\n" + TO_OUT);
    ids("in/a", 1);
    ids("in/b", 2);
    run();
    txn("rewind", "--to", "1", "--accept-changed", "--yes").exits(0);
    ids("in/a", 3);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 3L);
  }

  @Test
  void acceptChangedFindsAMovedFileAndNeverTakesAnotherOfItsName() throws IOException {
    configure(MOVE);
    ids("in/a", 1);
    run();
    ids("in/a", 2, 3);
    txn("replay", "--txid", "1", "--accept-changed", "--yes")
        .exits(0)
        .says("has these rows already");
    run();
    txn("replay", "--txid", "2", "--accept-changed", "--yes")
        .exits(0)
        .says("has these rows already");
    Files.delete(folder.resolve("done/a-2"));
    txn("replay", "--txid", "2", "--accept-changed", "--yes")
        .exits(3)
        .says("done/a has changed or is another", "txn rewind --to 1");
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }
}
