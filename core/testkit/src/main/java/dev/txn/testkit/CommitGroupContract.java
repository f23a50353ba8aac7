package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Committer;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.plugin.CommitterPlugin;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** Tests a template whose {@link MarkingCommitter}s belong to a {@link CommitGroup}. */
public interface CommitGroupContract extends TemplateContract {
  /**
   * If one destination shows another mark than expected, no stream's rows or mark change, whichever
   * comes first.
   */
  @Test
  default void aGroupAppliesAllItsChangesOrNone() throws Exception {
    TestPipeline rig = TestPipeline.intoEach(this, template(), 0);
    CommitterPlugin<?> template = rig.template();
    UUID pipeline = UUID.randomUUID();
    Mark first = new Mark(pipeline, 1, UUID.randomUUID());
    Mark second = new Mark(pipeline, 2, UUID.randomUUID());
    Mark stale = new Mark(pipeline, 1, UUID.randomUUID());
    StagedRows firstRows = Courier.stage(this, template.staging(), 1);
    StagedRows secondRows = Courier.stage(this, template.staging(), 2);
    CommitterPlugin.Group<?> opened =
        template
            .openGroup(rig.host().pluginContextFor(rig.load()))
            .orElseThrow(() -> new AssertionError("createGroup gives no group"));
    try (CommitGroup<?> group = opened.group();
        MarkingCommitter one =
            assertInstanceOf(
                MarkingCommitter.class, opened.add(template.forStream("one", List.of())));
        MarkingCommitter two =
            assertInstanceOf(
                MarkingCommitter.class, opened.add(template.forStream("two", List.of())))) {
      group.apply(
          List.of(commit(one, null, first, firstRows), commit(two, null, first, firstRows)));
      for (List<Mark> expected : List.of(List.of(first, stale), List.of(stale, first))) {
        List<CommitGroup.Change> changes =
            List.of(
                commit(one, expected.get(0), second, secondRows),
                commit(two, expected.get(1), second, secondRows));
        assertEquals(
            Fault.STATE_MISMATCH,
            assertThrows(TxnException.class, () -> group.apply(changes)).fault());
        assertBothHold(List.of(one, two), first, List.of(1L));
      }
      group.apply(
          List.of(commit(one, first, second, secondRows), commit(two, first, second, secondRows)));
      assertBothHold(List.of(one, two), second, List.of(1L, 2L));
    }
  }

  /** A replay and a rewind take rows back through the group. */
  @Test
  default void aGroupTakesRowsBack() throws Exception {
    TestPipeline rig = TestPipeline.intoEach(this, template(), 0);
    rig.addStreamBatch("one", 1).addStreamBatch("two", 2).run();
    rig.addStreamBatch("one", 3).addStreamBatch("two", 4).run();
    TestPipeline shifted = TestPipeline.intoEach(this, template(), 10);
    shifted.replayAll();
    shifted.rewindTo(1);
    shifted.assertVerifies();
    TestPipeline.assertSameIds(List.of(11L), held("one"));
    TestPipeline.assertSameIds(List.of(12L), held("two"));
  }

  private void assertBothHold(List<MarkingCommitter> committers, Mark mark, List<Long> ids)
      throws Exception {
    for (MarkingCommitter committer : committers) {
      assertEquals(Optional.of(mark), committer.recoverMark());
    }
    TestPipeline.assertSameIds(ids, held("one"));
    TestPipeline.assertSameIds(ids, held("two"));
  }

  private static CommitGroup.Change commit(
      Committer committer, @Nullable Mark expected, Mark mark, StagedRows rows) {
    return new CommitGroup.Change(
        committer,
        CommitGroup.Action.COMMIT,
        new Delivery(mark.highestTxid(), expected, mark, rows));
  }
}
