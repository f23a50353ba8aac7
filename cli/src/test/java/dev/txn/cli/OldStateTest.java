package dev.txn.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/**
 * Folders that earlier versions have written, each with its pipeline, must open whole. None is ever
 * written anew.
 */
class OldStateTest extends InFolder {
  /**
   * Its log was read in three transactions, and is gone. The third is prepared, and its output has
   * a file in the way.
   */
  @Test
  void formatOneIsFinishedVerifiedReplayedAndContinued() throws Exception {
    shell(
        "tar -xzf '"
            + Path.of("src/test/resources/states/format-1.tar.gz").toAbsolutePath()
            + "' --no-same-owner");
    assertThat(ofTransactions("status")).containsExactly("committed", "committed", "prepared");
    assertThat(query("select txid, line, raw from rejects")).containsExactly("1,3,broken");

    shell("rm out/p-0000000003.jsonl");
    run();
    txn("verify").exits(0);
    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L, 4L);
    assertThat(query("from totals order by 1")).containsExactly("even,6", "odd,4");

    // This needs the kept input, the kept lookup, the undo and what dedupe has dropped.
    shell(
        "rm out/*; sed -i 's/sum(id)/sum(10 * id)/' pipeline.yaml; sed -i s/odd/other/ names.csv");
    txn("replay", "--txid", "2..", "--yes").exits(0);
    assertThat(query("from totals order by 1")).containsExactly("even,42", "odd,31");

    write("app.log", "{\"id\":1}\n{\"id\":5}\n");
    run().says("1 duplicate");
    assertThat(idsIn("out")).containsExactly(3L, 4L, 5L);
  }
}
