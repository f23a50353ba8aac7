package dev.txn.plugins.files.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Mark;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FilesCommitterTest {
  @TempDir Path root;
  private final UUID pipeline = UUID.randomUUID();

  private record Rows(long count, List<RowFile> files) implements StagedRows {}

  @Test
  void aCommitThatDiedBeforeItsRenameIsFinishedOnce() throws IOException {
    Delivery first = delivery(1, null);
    committer().commit(first);
    undoRename();

    assertThat(committer().recoverMark()).contains(first.mark());
    assertThat(file(1)).hasContent("rows of 1");

    Files.delete(file(1));
    assertThat(committer().recoverMark()).contains(first.mark());
    assertThat(file(1)).doesNotExist();
  }

  @Test
  void aReplacementThatDiedAfterItsCommitIsFinished() throws IOException {
    Delivery first = delivery(1, null);
    committer().commit(first);
    Path otherForm = Files.writeString(root.resolve("out/p-0000000001.csv"), "old");
    Delivery second = delivery(1, first.mark());
    committer().replace(second);
    undoRename();
    Files.writeString(file(1), "old");
    Files.writeString(otherForm, "old");

    assertThat(committer().recoverMark()).contains(second.mark());

    assertThat(file(1)).hasContent("rows of 1");
    assertThat(otherForm).doesNotExist();
  }

  @Test
  void aReaderSeesAnUnfinishedReplacementAsCommittedAndChangesNothing() throws IOException {
    Delivery first = delivery(1, null);
    committer().commit(first);
    Path otherForm = Files.writeString(root.resolve("out/p-0000000001.csv"), "old");
    Delivery second = delivery(1, first.mark());
    committer().replace(second);
    Path pending = Files.move(file(1), hidden().resolve(second.mark().delivery() + "-0.pending"));
    Files.writeString(otherForm, "old");
    Files.delete(hidden().resolve("lock"));

    FilesCommitter reader = committer();
    reader.probe();
    assertThat(reader.peekMark()).contains(second.mark());
    assertThat(reader.heldTxids()).containsExactly(1L);
    List<RowFile> rows = reader.readBack(1, Files.createDirectory(root.resolve("scratch")));
    assertThat(hidden().toFile().list()).containsOnly("mark", pending.getFileName().toString());
    assertThat(otherForm).exists();
    assertThat(file(1)).doesNotExist();

    committer().recoverMark();
    assertThat(rows).hasSize(1);
    assertThat(rows.get(0).path()).hasContent("rows of 1");
  }

  @Test
  void anUnexpectedMarkChangesNothing() throws IOException {
    Delivery first = delivery(1, null);
    committer().commit(first);

    assertThat(
            catchThrowableOfType(TxnException.class, () -> committer().commit(delivery(2, null)))
                .fault())
        .isEqualTo(Fault.STATE_MISMATCH);
    assertThat(committer().recoverMark()).contains(first.mark());
    assertThat(file(2)).doesNotExist();
  }

  @Test
  void aStrangersFileIsNeverOverwritten() throws IOException {
    Files.createDirectories(hidden());
    Files.writeString(file(1), "mine");

    assertThatThrownBy(() -> committer().commit(delivery(1, null)))
        .hasMessageContaining("is in the way");
    assertThat(file(1)).hasContent("mine");
    assertThat(committer().recoverMark()).isEmpty();
  }

  @Test
  void lookingForAMarkCreatesNothing() throws IOException {
    assertThat(committer().recoverMark()).isEmpty();
    assertThat(root).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"format\":999}|has format 999",
        "{\"format\":1}|is damaged",
        "''|is damaged",
        "{\"form|is damaged"
      })
  void aNewerOrDamagedMarkIsRefused(String content, String message) throws IOException {
    Files.writeString(Files.createDirectories(hidden()).resolve("mark"), content);

    assertThatThrownBy(() -> committer().recoverMark())
        .isInstanceOf(TxnException.class)
        .hasMessageContaining(message);
  }

  private Delivery delivery(long txid, Mark expected) throws IOException {
    Path staged = Files.writeString(root.resolve("staged"), "rows of " + txid);
    return new Delivery(
        txid,
        expected,
        new Mark(pipeline, txid, UUID.randomUUID()),
        new Rows(1, List.of(new RowFile(staged, Encoding.JSONL))));
  }

  private FilesCommitter committer() {
    return new FilesCommitter(root.resolve("out"), "p");
  }

  /**
   * Puts the first file back where it was staged, as if the committer had died before its rename.
   */
  private void undoRename() throws IOException {
    MarkFile mark = MarkFile.parse(Files.readAllBytes(hidden().resolve("mark")), "mark");
    Files.move(file(1), hidden().resolve(mark.renames().get(0).from()));
  }

  private Path hidden() {
    return root.resolve("out/.txn-p");
  }

  private Path file(int txid) {
    return root.resolve("out/p-000000000" + txid + ".jsonl");
  }
}
