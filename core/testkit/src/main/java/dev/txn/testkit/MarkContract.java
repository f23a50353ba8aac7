package dev.txn.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/**
 * Tests the rules that make a {@link MarkingCommitter} exactly-once. Each call goes to a new
 * committer.
 */
public interface MarkContract extends OutputContract {
  /** After a crash, the mark alone tells what has landed. */
  @Test
  default void theMarkIsThatOfTheLastDeliveryEvenAnEmptyOne() throws Exception {
    Courier courier = new Courier(this, "contract");
    assertEquals(Optional.empty(), courier.mark());
    Mark first = courier.deliver(1, null, 1, 2);
    assertEquals(Optional.of(first), courier.mark());
    Mark second = courier.deliver(2, first);
    assertEquals(Optional.of(second), courier.mark());
    TestPipeline.assertSameIds(List.of(1L, 2L), held());
  }

  /** Read-only commands see the same mark as a run, and the next delivery still lands. */
  @Test
  default void peekingShowsTheSameMarkAsRecovering() throws Exception {
    Courier courier = new Courier(this, "contract");
    assertEquals(Optional.empty(), courier.peek());
    Mark first = courier.deliver(1, null, 1);
    assertEquals(Optional.of(first), courier.peek());
    Mark second = courier.deliver(2, first, 2);
    assertEquals(Optional.of(second), courier.peek());
    assertEquals(courier.mark(), courier.peek());
    TestPipeline.assertSameIds(List.of(1L, 2L), held());
  }

  /** A late or repeated commit finds a different mark than it expects, and must change nothing. */
  @Test
  default void aDeliveryThatExpectsAnotherMarkChangesNothing() throws Exception {
    Courier courier = new Courier(this, "contract");
    Mark first = courier.deliver(1, null, 1);
    Mark second = courier.deliver(2, first, 2);
    for (Optional<Mark> stale :
        List.of(
            Optional.<Mark>empty(),
            Optional.of(first),
            Optional.of(new Mark(second.pipeline(), 2, UUID.randomUUID())))) {
      assertEquals(
          Fault.STATE_MISMATCH,
          assertThrows(TxnException.class, () -> courier.deliver(3, stale.orElse(null), 3))
              .fault());
    }
    assertEquals(Optional.of(second), courier.mark());
    TestPipeline.assertSameIds(List.of(1L, 2L), held());
  }

  /** Two pipelines can share a destination. */
  @Test
  default void eachPipelineHasAMarkOfItsOwn() throws Exception {
    Courier one = new Courier(this, "one");
    Courier other = new Courier(this, "other");
    Mark first = one.deliver(1, null, 1);
    assertEquals(Optional.empty(), other.mark());
    other.deliver(1, null, 2);
    assertEquals(Optional.of(first), one.mark());
    TestPipeline.assertSameIds(List.of(1L, 2L), held());
  }
}
