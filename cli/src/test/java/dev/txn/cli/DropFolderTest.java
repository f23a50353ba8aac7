package dev.txn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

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

    txn("run").says("in/d.gz is cut short");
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

    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }

  @Test
  void aPipelineNeverReadsItsOwnOutput() throws IOException {
    pipeline(IDS.replace("in/*", "**/*.jsonl") + TO_OUT);
    ids("a.jsonl", 1);

    run();
    run();

    assertThat(idsIn("out")).containsExactly(1L);
  }
}
