package dev.txn.cli.keyed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DedupeTest extends InFolder {
  private static final String DEDUPING = IDS + TO_OUT + "dedupe: {key: [id]}\n";
  private static final String SUMMING =
      IDS
          + """
          outputs:
            sums: {type: state, sql: "select 0 as k, count(*) as n from batch", key: [k], merge: {n: sum}}
          """;

  @ParameterizedTest
  @ValueSource(ints = {1, 4, 100})
  void theFirstOfEachKeyArrivesAtAnyBatchSizeAndAReplayDropsTheSame(int filesPerBatch)
      throws IOException {
    pipeline(
        DEDUPING.replace("batch_files: 1", "batch_files: " + filesPerBatch) + "max_pending: 4\n");
    Random random = new Random(3);
    Set<Long> first = new LinkedHashSet<>();
    for (int i = 10; i < 22; i++) {
      long[] ids = random.longs(3000, 0, 20_000).toArray();
      LongStream.of(ids).forEach(first::add);
      ids("in/" + i, ids);
    }
    run().says("duplicates dropped");
    assertThat(idsIn("out")).isEqualTo(List.copyOf(first));
    assertThat(query("select sum(records - duplicates) from transactions"))
        .containsExactly("" + first.size());
    txn("replay", "--txid", "1..", "--dry-run").exits(0);
    txn("replay", "--txid", "last", "--dry-run").exits(0);
  }

  @Test
  void keysExpireButAReplayStillDropsTheSame() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1);
    ids("in/b", 1, 2);
    run();
    pipeline(DEDUPING.replace("[id]", "[id], within: 1ms"));
    run();
    pipeline(DEDUPING);
    ids("in/c", 1);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 1L);
    assertThat(txn("replay", "--txid", "2", "--print").exits(0).out()).isEqualTo("{\"id\":2}\n");
  }

  @Test
  void aRecordWithNoKeyIsKeptAndAKeySurvivesAWiderType() throws IOException {
    pipeline(DEDUPING.replace("bigint", "integer"));
    write("in/a", "{}\n{}\n{\"id\":5}\n");
    run();
    pipeline(DEDUPING.replace("bigint", "varchar"));
    write("in/b", "{\"id\":\"5\"}\n{}\n");
    run().says("1 duplicate");
    assertThat(linesIn("out")).hasSize(4);
  }

  @Test
  void theKeysOfRetractedAndSkippedTransactionsAreFree() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1);
    run();
    txn("rewind", "--to", "0", "--yes").exits(0);
    run();
    ids("in/b", 2, 3);
    Path obstacle = write("out/p-0000000003.jsonl", "");
    txn("run").exits(1);
    txn("skip", "--txid", "3", "--yes").exits(0);
    Files.delete(obstacle);
    ids("in/c", 2);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
    txn("replay", "--txid", "3").exits(0);
    ids("in/d", 3);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 3L, 2L);
  }

  @Test
  void recordsThatAReplayRecoversOrMovesAreDedupedToo() throws IOException {
    pipeline(DEDUPING.replace("bigint", "integer") + "on_bad_record: reject\n");
    ids("in/a", 1, 1L << 40);
    ids("in/b", 2, 1L << 40);
    run();
    pipeline(DEDUPING);
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 1L << 40, 2L);
    ids("in/a", 2);
    ids("in/b", 1L << 40);
    txn("replay", "--txid", "1..", "--accept-changed", "--yes").exits(0);
    ids("in/c", 1, 2, 1L << 40);
    run();
    assertThat(idsIn("out")).containsExactly(2L, 1L << 40, 1L);
  }

  @Test
  void aRecordThatACorrectionTakesOutComesFromTheFileThatStillHasIt() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1, 2);
    ids("in/b", 2, 3);
    run();
    ids("in/a", 1, 3);
    txn("replay", "--txid", "1", "--accept-changed", "--yes").exits(2).says("--redo-later");
    pipeline(DEDUPING.replace("settle", "on_change: replace, settle"));
    run().says("transaction 2 depends on it");
    assertThat(idsIn("out")).containsExactly(1L, 3L, 2L);
  }

  @Test
  void aLaterTransactionDoesNotGetItsDuplicatesBackWhenDedupeIsRemoved() throws IOException {
    pipeline(SUMMING + "dedupe: {key: [id]}\n");
    ids("in/a", 1, 1);
    ids("in/b", 1, 2);
    run();
    pipeline(SUMMING);
    txn("replay", "--txid", "1", "--redo-later", "--yes")
        .exits(2)
        .says("needs transaction 2 again, but \"dedupe\" has changed", "txn replay --txid 1..");
    assertThat(query("select n from sums")).containsExactly("2");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(query("select n from sums")).containsExactly("4");
  }

  @Test
  void aLaterTransactionDoesNotLoseRowsWhenDedupeIsAdded() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    ids("in/b", 1, 2);
    run();
    pipeline(DEDUPING);
    txn("replay", "--txid", "1", "--redo-later", "--yes").exits(2).says("\"dedupe\" has changed");
    assertThat(idsIn("out")).containsExactly(1L, 1L, 2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "dedupe: {key: [id], within: 1ms}"})
  void aCorrectionLosesNoRecordAfterDedupeIsRemovedOrShortened(String dedupe) throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1, 2);
    run();
    ids("in/b", 2, 3);
    run();
    pipeline(IDS + TO_OUT + dedupe);
    ids("in/a", 1);
    txn("replay", "--txid", "1", "--refetch", "--yes")
        .exits(2)
        .says("as duplicates of it", "txn replay --accept-changed --txid 1..");
    txn("replay", "--accept-changed", "--txid", "1..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aCorrectionUnderANewDedupeWorksOnceTheLaterTransactionsHaveIt() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    ids("in/b", 2, 2, 3);
    run();
    pipeline(DEDUPING);
    ids("in/a", 1, 3);
    txn("replay", "--txid", "1", "--refetch", "--yes")
        .exits(2)
        .says("first: txn replay --txid 2..");
    txn("replay", "--txid", "2..", "--yes").exits(0);
    txn("replay", "--txid", "1", "--refetch", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 3L, 2L);
  }

  @Test
  void anotherStreamsNewDedupeDoesNotStopACorrection() throws IOException {
    String streams =
        IDS.replace("in/*", "in/{stream}/*")
            + """
            outputs:
              out: {type: files, path: "out/{stream}"}
            streams:
              x: {dedupe: {key: [id]}}
            """;
    pipeline(streams);
    ids("in/x/a", 1, 2);
    ids("in/x/b", 2, 3);
    run();
    pipeline(streams + "  y: {dedupe: {key: [id]}}\n");
    ids("in/y/a", 1);
    ids("in/x/a", 1);
    txn("replay", "--txid", "1", "--refetch", "--yes").exits(0);
    assertThat(idsIn("out/x")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aLaterTransactionThatANewDedupeLeavesAloneIsRedone() throws IOException {
    pipeline(SUMMING);
    ids("in/a", 1, 1);
    ids("in/b", 2);
    run();
    pipeline(SUMMING + "dedupe: {key: [id]}\n");
    txn("replay", "--txid", "1", "--redo-later", "--yes").exits(0);
    assertThat(query("select n from sums")).containsExactly("2");
  }

  @ParameterizedTest
  @ValueSource(strings = {"double", "\"decimal(20,2)\""})
  void aNumberIsTheSameKeyWithAFraction(String type) throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 10);
    run();
    pipeline(DEDUPING.replace("bigint", type));
    ids("in/b", 10, 100, 1);
    run().says("1 duplicate");
  }

  @Test
  void parquetIsDedupedAlike() throws IOException {
    pipeline(IDS + "outputs: {out: {type: files, path: pq, format: parquet}}\n");
    ids("in/a", 1, 1, 2);
    ids("in/b", 2, 3);
    run();
    pipeline(
        DEDUPING.replace("name: p", "name: q").replace("in/*", "pq/*").replace("jsonl", "parquet"));
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void attemptsThatWaitForAFailedTransactionAreCancelledAndDecideLater() throws Exception {
    pipeline(DEDUPING + "max_pending: 3\n");
    write("in/a", "{\"id\":1}\n".repeat(50_000) + "bad\n");
    ids("in/b", 1, 2);
    ids("in/c", 2, 3);
    txn("run").exits(1).says("in/a:50001");
    txn("run", "--max-rejects", "1").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aKeyThatIsNoColumnIsRefused() throws IOException {
    pipeline(DEDUPING.replace("[id]", "[idd]"));
    txn("run").exits(2).says("pipeline.yaml:7:1", "no column \"idd\"");
  }

  @Test
  void aSkippedTransactionThatIsReplayedTakesItsKeysBack() throws Exception {
    pipeline(DEDUPING);
    ids("in/a", 1);
    write("out/p-0000000001.jsonl", "in the way");
    txn("run").exits(1);
    txn("skip", "--txid", "1", "--yes").exits(0);
    shell("rm out/*");
    ids("in/b", 1, 2);
    run();
    txn("replay", "--txid", "1..", "--yes").exits(0);
    ids("in/c", 1, 3);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
  }

  @Test
  void aRewindThatWouldLetDuplicatesThroughIsRefused() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1);
    ids("in/b", 1, 2);
    run();
    pipeline(DEDUPING.replace("[id]", "[id], within: 1ms"));

    txn("rewind", "--to", "1", "--yes").exits(2).says("duplicates of transaction 1", "--to 0");
    txn("rewind", "--to", "1", "--accept-changed", "--yes").exits(0).says("will get through");
  }

  @Test
  void theKeysThatARewindNeedsLastUntilARunHasCaughtUp() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1, 2);
    ids("in/b", 1, 3);
    ids("in/c", 2, 4);
    run();
    txn("rewind", "--to", "1", "--yes").exits(0);
    pipeline(DEDUPING.replace("[id]", "[id], within: 1ms"));

    Files.move(folder.resolve("in"), folder.resolve("away"));
    Files.createDirectory(folder.resolve("in"));
    run();
    Files.move(folder.resolve("away"), folder.resolve("in"), StandardCopyOption.REPLACE_EXISTING);
    txn("run", "--max-txns", "1").exits(0);
    run();
    ids("in/d", 1);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L, 1L);
  }

  @Test
  void keysOutlastARunWithoutDedupe() throws IOException {
    pipeline(DEDUPING);
    ids("in/a", 1);
    run();
    pipeline(IDS + TO_OUT);
    run();
    pipeline(DEDUPING);
    ids("in/b", 1, 2);
    run();
    assertThat(idsIn("out")).containsExactly(1L, 2L);
  }
}
