package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DropFolderTest extends InFolder {
  @Test
  void anOldFileWithAnEarlierNameIsStillRead() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/m", 1);
    run();
    ids("in/a", 2);
    Files.setLastModifiedTime(folder.resolve("in/a"), FileTime.from(Instant.EPOCH));

    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void unfinishedFilesAreReadOnceTheyAreWhole() throws IOException {
    pipeline(IDS + TO_OUT);
    for (String name : List.of("a.part", "b.tmp", ".c")) {
      ids("in/" + name, 9);
    }
    write("in/empty", "");
    byte[] packed = gzip("{\"id\":1}\n{\"id\":2}\n");
    write("in/d.gz", Arrays.copyOf(packed, packed.length - 3));

    txn("run").exits(3).says("in/d.gz is cut short");
    assertThat(idsIn("out")).isEmpty();
    write("in/d.gz", packed);
    ids("in/empty", 3);
    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void theSameBytesAgainAreNothingAndAChangeIsReported() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    run();
    ids("in/a", 1);
    run().says("nothing new");

    FileTime time = Files.getLastModifiedTime(folder.resolve("in/a"));
    ids("in/a", 7);
    Files.setLastModifiedTime(folder.resolve("in/a"), time);
    ids("in/b", 2);

    txn("run").exits(3).says("in/a has changed since transaction 1");
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void oddNamesAreJustNames() throws IOException {
    write(
        "it's [1], day=5/pipeline.yaml",
        IDS.replace("in/*", "in/**") + TO_OUT + "  pq: {type: files, path: pq, format: parquet}\n");
    List<String> names = List.of("$(x) 'a\"", "day=5/b", "x*", "x1", "x[1]");
    for (int i = 0; i < names.size(); i++) {
      ids("it's [1], day=5/in/" + names.get(i), i);
    }

    txn("run", "it's [1], day=5").exits(0);

    assertThat(idsIn("it's [1], day=5/out")).containsExactly(0L, 1L, 2L, 3L, 4L);
    txn("replay", "it's [1], day=5", "--txid", "2").exits(0).says("pq: has these rows already");
  }

  @Test
  void batchesEndAtEitherLimit() throws IOException {
    pipeline(IDS.replace("batch_files: 1", "batch_files: 3, batch_size: 40B") + TO_OUT);
    for (String name : List.of("a", "b", "c", "d", "f")) {
      ids("in/" + name, 1);
    }
    ids("in/e", 1, 2, 3, 4, 5, 6);

    run();

    assertThat(ofTransactions("records")).containsExactly("3", "1", "6", "1");
  }

  @Test
  void aMovedInputFolderIsNotLoadedAgain() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    run();
    Files.move(folder.resolve("in"), folder.resolve("elsewhere"));
    ids("elsewhere/b", 2);
    pipeline(IDS.replace("in/*", "elsewhere") + TO_OUT);

    run();
    txn("replay", "--txid", "1").exits(0);

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aFileThatIsStillBeingWrittenIsLeftForLater() throws Exception {
    pipeline(IDS.replace("0s", "1s") + TO_OUT);
    append("in/a", "{\"id\":1}\n{\"id\":");
    Process writer =
        new ProcessBuilder("sh", "-c", "while :; do printf ' ' >>in/a; sleep 0.02; done")
            .directory(folder.toFile())
            .start();
    try {
      run().says("in/a is still being written");
    } finally {
      writer.destroyForcibly().waitFor();
    }
    assertThat(idsIn("out")).isEmpty();
    append("in/a", "2}\n");
    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aPackedFileIsWholeOnlyWithAllItsMembers() throws IOException {
    pipeline(IDS + TO_OUT);
    ByteArrayOutputStream both = new ByteArrayOutputStream();
    both.write(gzip("{\"id\":1}\n"));
    int first = both.size();
    both.write(gzip("{\"id\":2}\n"));
    byte[] zstd = com.github.luben.zstd.Zstd.compress("{\"id\":3}\n".getBytes(UTF_8));
    write("in/a.gz", Arrays.copyOf(both.toByteArray(), first + 6));
    write("in/b.zst", Arrays.copyOf(zstd, zstd.length - 2));

    txn("run").exits(3).says("in/a.gz is cut short");
    write("in/a.gz", both.toByteArray());
    txn("run").exits(3).says("in/b.zst is cut short");
    write("in/b.zst", zstd);
    run();

    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"keep", "delete"})
  void aCutFileIsReportedUntilItIsWholeAndHoldsUpNoOther(String after) throws IOException {
    pipeline(
        IDS.replace("batch_files: 1", "batch_files: 3, after: " + after)
                .replace("backoff: 1ms", "attempts: 1")
            + "max_pending: 2\n"
            + TO_OUT);
    List<Long> many = LongStream.range(100, 20_000).boxed().toList();
    byte[] whole = gzip(many.stream().map(id -> "{\"id\":" + id + "}\n").collect(joining()));
    ids("in/a", 1);
    write("in/b.gz", Arrays.copyOf(whole, whole.length - 100));
    ids("in/c", 2);
    ids("in/d", 3);
    for (int run = 0; run < 2; run++) {
      txn("run").exits(3).says("in/b.gz is cut short");
      assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    }
    txn("rewind", "--to", "1", "--accept-changed", "--yes").exits(0);
    ids("in/d", 3);
    txn("run").exits(3).says("in/b.gz is cut short");

    write("in/b.gz", whole);
    run();
    run().says("nothing new");
    txn("replay", "--txid", "1").exits(0).says("has these rows already");
    txn("verify").exits(0);
    assertThat(idsIn("out"))
        .isEqualTo(Stream.concat(Stream.of(1L, 2L, 3L), many.stream()).toList());
  }

  @Test
  void aCutFileThatIsRemovedIsNotMissing() throws IOException {
    pipeline(
        IDS.replace("settle", "on_missing: report, settle").replace(", columns: {id: bigint}", "")
            + TO_OUT);
    Path cut = write("in/a.gz", Arrays.copyOf(gzip("{\"id\":1}\n"), 15));
    ids("in/b", 2);
    txn("run").exits(3);
    Files.delete(cut);
    run();
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void aCutFileNeverReplacesTheRowsOfAWholeOne() throws IOException {
    pipeline(IDS.replace("settle", "on_change: replace, settle") + TO_OUT);
    write("in/a.gz", gzip("{\"id\":1}\n"));
    run();
    write("in/a.gz", Arrays.copyOf(gzip("{\"id\":2}\n"), 15));
    txn("run").exits(3).says("in/a.gz is cut short");
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void onChangeAppendReadsOtherContentAsANewFile() throws IOException {
    pipeline(IDS.replace("settle", "on_change: append, settle") + TO_OUT);
    for (long id : new long[] {1, 1, 2, 2}) {
      ids("in/a", id);
      run();
    }

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aMoveNeverOverwritesAndAReplayFollowsIt() throws IOException {
    pipeline(IDS.replace("in/*\"", "in/**\", after: move, move_to: in/done") + TO_OUT);
    for (long id = 1; id <= 2; id++) {
      ids("in/x/a.jsonl", id);
      run();
    }
    run().says("nothing new");
    txn("prune", "--before", "99", "--yes").exits(0);

    assertThat(filesIn("in"))
        .containsExactly(
            folder.resolve("in/done/x/a-2.jsonl"), folder.resolve("in/done/x/a.jsonl"));
    assertThat(txn("replay", "--txid", "1", "--print").exits(0).out()).isEqualTo("{\"id\":1}\n");
    assertThat(txn("replay", "--txid", "2", "--print").exits(0).out()).isEqualTo("{\"id\":2}\n");
  }

  @Test
  void aSkippedFileIsNeverDeleted() throws IOException {
    pipeline(IDS.replace("settle", "after: delete, settle") + "mode: non-transactional\n" + TO_OUT);
    write("in/a", "broken\n");

    run().says("skipped");

    assertThat(folder.resolve("in/a")).exists();
  }

  @Test
  void theSameBytesInAnotherFolderAreNewWhileTheFirstIsStillThere() throws IOException {
    for (String day : List.of("one", "two")) {
      ids(day + "/a", 1);
      pipeline(IDS.replace("in/*", day + "/*") + TO_OUT);
      run();
    }

    assertThat(idsIn("out")).containsExactly(1L, 1L);
  }

  @Test
  void linksAreNeitherReadTwiceNorFatal() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    Files.createSymbolicLink(folder.resolve("in/latest"), Path.of("a"));
    Files.createSymbolicLink(folder.resolve("in/loop"), Path.of("loop/x"));

    run();

    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aPipelineNeverReadsItsOwnOutput() throws IOException {
    pipeline(IDS.replace("in/*", "**/*.jsonl") + TO_OUT);
    ids("a.jsonl", 1);

    run();
    run();

    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aFileThatComesCutShortAndThenAsItWasIsNotReadAgain() throws IOException {
    pipeline(IDS.replace("settle", "on_change: append, settle") + TO_OUT);
    byte[] whole = gzip("{\"id\":1}\n");
    write("in/a.gz", whole);
    run();
    for (int cut : List.of(5, 6)) {
      write("in/a.gz", Arrays.copyOf(whole, whole.length - cut));
      txn("run").exits(3).says("cut short");
    }
    write("in/a.gz", whole);
    run();
    assertThat(idsIn("out")).containsExactly(1L);
  }

  @Test
  void aWorkbookNeedsItsOwnFormatAndItsLockFileIsNoInput() throws IOException {
    pipeline(IDS + TO_OUT);
    write("in/~$book.xlsx", "Ann");
    write("in/book.xlsx", "PK\3\4");
    ids("in/c", 1);
    Ran ran = txn("run").exits(3).says("in/book.xlsx is an Excel workbook", "type: xlsx");
    assertThat(ran.err()).doesNotContain("~$");
    assertThat(idsIn("out")).containsExactly(1L);
  }
}
