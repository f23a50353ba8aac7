package dev.txn.testkit;

import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.ReplacingCommitter;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests verify, replay and rewind on a {@link ReplacingCommitter} or a {@link KeyedCommitter}. */
public interface RepairContract extends OutputContract {
  /** What was delivered reads back as the same rows. */
  @Test
  default void verifyAndReplayFindNothingToMend() throws Exception {
    TestPipeline rig = TestPipeline.into(this, "contract", output(), 0);
    rig.addBatch(1, 2).addBatch().addBatch(3).run();
    rig.assertVerifies();
    rig.replayAll();
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
  }

  /** After a replay with changed SQL, none of the old rows remains. */
  @Test
  default void aReplayReplacesWhatWasWritten() throws Exception {
    TestPipeline.into(this, "contract", output(), 0).addBatch(1, 2).addBatch(3).run();
    TestPipeline.into(this, "contract", output(), 10).replayAll();
    TestPipeline.assertSameIds(List.of(11L, 12L, 13L), held());
  }

  /** A rewind removes the rows of later transactions, and the next run delivers them again. */
  @Test
  default void aRewindTakesRowsBack() throws Exception {
    TestPipeline rig = TestPipeline.into(this, "contract", output(), 0);
    rig.addBatch(1).addBatch(2).addBatch(3).run();
    rig.rewindTo(1);
    TestPipeline.assertSameIds(List.of(1L), held());
    rig.run();
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
  }
}
