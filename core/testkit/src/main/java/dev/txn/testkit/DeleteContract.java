package dev.txn.testkit;

import dev.txn.api.output.Effect;
import dev.txn.api.output.KeyedCommitter;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tests the other {@link Effect}s on a {@link KeyedCommitter}, whose key is {@code id}. */
public interface DeleteContract extends CompleteBatchContract {
  /** The ids whose {@code _deleted_at} is not NULL, found without the committer. */
  List<Long> flagged() throws Exception;

  /** A key's last row decides, and deleting a key that never was does nothing. */
  @Test
  default void deletesApplyInOrderAndAreUndone() throws Exception {
    TestPipeline rig = deleting("");
    rig.addBatch(1, 2, 3).addBatch(-1, -2, 2, 4, -4, -9).run();
    TestPipeline.assertSameIds(List.of(2L, 3L), held());
    rig.assertVerifies();
    rig.replayAll();
    TestPipeline.assertSameIds(List.of(2L, 3L), held());
    rig.rewindTo(1);
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
  }

  /** With {@code deletes: flag} a deleted row stays, and loses its flag when it comes again. */
  @Test
  default void aFlagMarksEachDeletedRow() throws Exception {
    TestPipeline rig = deleting("\ndeletes: flag");
    rig.addBatch(1, 2, 3).addBatch(-1, -2, -9).addBatch(2).run();
    TestPipeline.assertSameIds(List.of(1L), flagged());
    rig.complete().addBatch(1, 2).run();
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
    TestPipeline.assertSameIds(List.of(3L), flagged());
    rig.rewindTo(2);
    TestPipeline.assertSameIds(List.of(1L, 2L), flagged());
  }

  /** A bad record may stand for a key that is missing from a complete batch. */
  @Test
  default void aCompleteBatchWithRejectsDeletesNothing() throws Exception {
    TestPipeline rig =
        TestPipeline.into(this, "contract", output(), 0)
            .complete()
            .edited("\noutputs:", "\non_bad_record: reject\nmax_rejects: 100%\noutputs:");
    rig.addBatch(1, 2).addBatchWithBadRecord(2, 3).run();
    TestPipeline.assertSameIds(List.of(1L, 2L, 3L), held());
  }

  /** A pipeline in which a negative id deletes its key. */
  private TestPipeline deleting(String settings) throws Exception {
    return TestPipeline.into(
            this, "contract", output().strip() + "\ndelete_when: name is null" + settings, 0)
        .edited("select id + 0 as id, ", "select abs(id) as id, if(batch.id > 0, ")
        .edited(" as name from batch where id > 0", ", null) as name from batch where id <> 0");
  }
}
