package dev.txn.cli.repair;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class KeptInputTest extends InFolder {
  private static final String DELETING = IDS.replace("settle", "after: delete, settle") + TO_OUT;

  @Test
  void aReplayNeedsNoSourceAndDecodesWithTodaysColumns() throws IOException {
    String yaml =
        "coordinator: {type: tail, path: in, batch_size: 1B}\n"
            + "emitter: {type: csv, origin: true, columns: {id: bigint}}\n"
            + "on_bad_record: reject\n"
            + TO_OUT;
    pipeline(yaml);
    write("in/log", "id\n1\n2.5\n");
    run();
    Folders.delete(folder.resolve("in"));
    pipeline(yaml.replace("bigint", "double"));

    assertThat(txn("replay", "--txid", "2", "--print").exits(0).out())
        .isEqualTo("{\"id\":2.5,\"_file\":\"in/log\",\"_line\":3}\n");
    txn("inspect").says("kept input back to transaction 1");
    txn("replay", "--txid", "1..", "--yes").exits(0);
    assertThat(linesIn("out")).hasSize(2);
    assertThat(ofTransactions("rejected")).containsOnly("0");
    txn("verify").exits(0);
  }

  @Test
  void filesThatStayAreNotCopiedUnlessThatIsAskedFor() throws IOException {
    pipeline(IDS + TO_OUT);
    ids("in/a", 1);
    run();
    pipeline(IDS + TO_OUT + "keep: {input: 1d}\n");
    ids("in/b", 2);
    run();

    assertThat(inspect().get("kept_from").asInt()).isEqualTo(2);
  }

  @Test
  void aDamagedCopyIsNeverBelieved() throws IOException {
    pipeline(DELETING);
    ids("in/a", 1);
    run();
    Files.write(
        filesIn(".txn/p/kept").get(0),
        com.github.luben.zstd.Zstd.compress("{\"id\":7}\n".getBytes(UTF_8)));

    assertThat(
            txn("replay", "--txid", "1", "--print")
                .exits(3)
                .says("is damaged", "in/a is gone")
                .out())
        .isEmpty();
    ids("in/a", 1);
    assertThat(txn("replay", "--txid", "1", "--print").exits(0).out()).isEqualTo("{\"id\":1}\n");
  }

  @Test
  void theOldestGoesBySizeWithAWarningAndByAgeWithout() throws IOException {
    pipeline(DELETING + "keep: {input_size: 150B}\n");
    for (int i = 1; i <= 4; i++) {
      ids("in/" + i, i);
    }

    assertThat(run().err()).containsOnlyOnce("keep.input_size");
    assertThat(inspect().get("kept_from").asInt()).isEqualTo(3);
    pipeline(DELETING + "keep: {input: 1ms}\n");
    assertThat(run().err()).isEmpty();
    assertThat(inspect().get("kept_from").isNull()).isTrue();
  }

  @Test
  void pruneSparesUnfinishedWork() throws IOException {
    pipeline(DELETING);
    ids("in/a", 1);
    ids("in/b", 2);
    write("out/p-0000000002.jsonl", "");
    txn("run").exits(1);

    txn("prune", "--before", "9").exits(3);
    assertThat(inspect().get("kept_from").asInt()).isEqualTo(1);
    txn("prune", "--before", "9", "--yes").exits(0).says("1 transaction");
    assertThat(inspect().get("kept_from").asInt()).isEqualTo(2);
  }

  @Test
  void theSizeOfKeptInputIsKnownWithoutAListingAlsoAfterAPrune() throws IOException {
    pipeline(IDS + "keep: {input: 7d}\n" + TO_OUT);
    for (int id = 1; id <= 4; id++) {
      ids("in/" + id, id);
    }
    run();
    ids("in/2", 20, 21, 22);
    txn("replay", "--txid", "2", "--accept-changed", "--yes").exits(0);
    for (int first = 1; first <= 3; first += 2) {
      txn("prune", "--before", "" + first, "--yes").exits(0);
      for (int look = 0; look < 2; look++) {
        JsonNode report = inspect();
        assertThat(report.get("kept_from").asInt()).isEqualTo(first);
        assertThat(report.get("disk_bytes").asLong())
            .isEqualTo(Folders.size(folder.resolve(".txn/p")));
        run();
      }
    }
  }
}
