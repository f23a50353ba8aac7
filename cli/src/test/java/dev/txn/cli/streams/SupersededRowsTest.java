package dev.txn.cli.streams;

import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.cli.InFolder;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Repairs of the rows that a complete batch has put aside, in an output without a key. */
class SupersededRowsTest extends InFolder {
  private static final String EXPORTS = IDS.replace("columns:", "complete: true, columns:");

  @BeforeEach
  void runThreeExports() throws IOException {
    pipeline(EXPORTS + TO_OUT);
    ids("in/1", 1);
    run();
    txn("backup", "--to", "backup").exits(0);
    ids("in/2", 2);
    ids("in/3", 3);
    run();
  }

  @Test
  void aReplayWithOtherSqlAlsoChangesTheRowsThatARewindBringsBack() throws IOException {
    pipeline(EXPORTS + TO_OUT.replace("}", ", sql: select id * 10 as id from batch}"));
    assertThat(txn("replay", "--txid", "1..", "--yes").exits(0).out())
        .doesNotContain("later complete batch");
    assertThat(idsIn("out")).containsExactly(30L);

    txn("rewind", "--to", "1", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(10L);
    txn("verify").exits(0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"7d", "0s"})
  void oneReplayBringsAllRowsBackWhenTheBatchesAreNoLongerComplete(String undo) throws IOException {
    pipeline(IDS + "keep: {undo: " + undo + "}\n" + TO_OUT);
    run();
    if (undo.equals("0s")) {
      txn("replay", "--txid", "3", "--yes").exits(2).says("past keep.undo", "--txid 2..");
    }
    txn("replay", "--txid", "1..", "--yes").exits(0);

    assertThat(idsIn("out")).containsExactly(1L, 2L, 3L);
    txn("verify").exits(0);
  }

  @Test
  void aRewindWarnsOfRowsThatItCannotBringBack() throws Exception {
    shell("rm -r out");
    txn("adopt", "--yes").exits(0);
    txn("replay", "--txid", "1..", "--yes").exits(0);

    txn("rewind", "--to", "2", "--yes").exits(0).says("lacks the rows of transaction 2");
    txn("replay", "--txid", "2..", "--yes").exits(0);
    assertThat(idsIn("out")).containsExactly(2L);
  }

  @Test
  void adoptRemovesTheExtraRowsBeneathAnExtraCompleteBatch() throws IOException {
    txn("restore", "--from", "backup", "--yes").exits(0);
    txn("adopt", "--remove-extra", "--yes").exits(0);

    assertThat(idsIn("out")).containsExactly(1L);
    txn("verify").exits(0);
  }
}
