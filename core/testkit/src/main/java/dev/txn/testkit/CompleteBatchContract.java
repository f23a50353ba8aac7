package dev.txn.testkit;

import dev.txn.api.output.Effect;
import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.SupersedingCommitter;
import java.util.List;
import org.junit.jupiter.api.Test;

/**
 * Tests {@link Effect.Extent#ALL} on a {@link SupersedingCommitter} or a {@link KeyedCommitter},
 * whose key is {@code id}.
 */
public interface CompleteBatchContract extends OutputContract {
  /** The destination becomes equal to each batch, also to one that has no rows. */
  @Test
  default void aCompleteBatchTakesThePlaceOfAllRows() throws Exception {
    TestPipeline.into(this, "contract", output(), 0).addBatch(1, 2).addBatch(3).run();
    TestPipeline rig = complete(0);
    rig.addBatch(2, 4).run();
    TestPipeline.assertSameIds(List.of(2L, 4L), held());
    rig.assertVerifies();
    rig.addBatch().run();
    TestPipeline.assertSameIds(List.of(), held());
    rig.assertVerifies();
  }

  /** A rewind brings back the rows that each complete batch removed. */
  @Test
  default void aRewindBringsRemovedRowsBack() throws Exception {
    TestPipeline rig = complete(0);
    rig.addBatch(1, 2).addBatch(2, 3).addBatch().addBatch(4).run();
    rig.rewindTo(2);
    TestPipeline.assertSameIds(List.of(2L, 3L), held());
    rig.rewindTo(1);
    TestPipeline.assertSameIds(List.of(1L, 2L), held());
    rig.assertVerifies();
    rig.run();
    TestPipeline.assertSameIds(List.of(4L), held());
  }

  /** A replay of several complete batches leaves only the new rows of the last. */
  @Test
  default void aReplayOfCompleteBatchesEndsWithTheLast() throws Exception {
    complete(0).addBatch(1, 2).addBatch(2, 3).run();
    complete(10).replayAll();
    TestPipeline.assertSameIds(List.of(12L, 13L), held());
    complete(10).assertVerifies();
  }

  private TestPipeline complete(int shift) throws Exception {
    return TestPipeline.into(this, "contract", output(), shift).complete();
  }
}
