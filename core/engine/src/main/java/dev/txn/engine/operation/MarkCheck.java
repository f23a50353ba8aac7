package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.protocol.Deliverer;
import dev.txn.engine.protocol.OutputChanges;
import dev.txn.engine.protocol.Retries;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds the outputs' marks against the state for a command that takes no lock and changes nothing.
 *
 * <p>A run may move a mark after the log was read. But it stores each mark in the log before it
 * delivers it. So a mismatch is real if the log expects the same marks afterwards as before, and
 * otherwise the check starts again.
 */
final class MarkCheck {
  private static final int TRIES = 5;

  private MarkCheck() {}

  static void require(Pipeline pipeline, Host host, Outputs outputs) {
    Retries retries = host.retriesFor(pipeline);
    for (int i = 0; i < TRIES; i++) {
      try (TransactionLog log = Rehearsal.openIfAny(pipeline)) {
        try {
          compare(pipeline, log, outputs, retries);
          return;
        } catch (TxnException e) {
          boolean isAboutMarks =
              e.fault() == Fault.STATE_MISMATCH || e.fault() == Fault.WRONG_USAGE;
          try (TransactionLog later = Rehearsal.openIfAny(pipeline)) {
            if (!isAboutMarks || expectations(log).equals(expectations(later))) {
              throw e;
            }
          }
        }
      }
    }
    retries
        .conditions()
        .warn("a run is going on and moves the outputs' marks, so they were not checked");
  }

  private static void compare(
      Pipeline pipeline, @Nullable TransactionLog log, Outputs outputs, Retries retries) {
    if (log == null) {
      OutputChanges.requireUnmarked(outputs.declared(), retries);
      return;
    }
    TransactionLog copy = log.scratchCopy();
    copy.define(
        "", pipeline.definition(), OutputChanges.reconcile(copy, outputs.declared(), retries));
    new Deliverer(
            copy, new StateFolder(pipeline.state()).staging(), outputs.destinations(), retries)
        .peekAtMarks();
  }

  /**
   * All in the log that explains a mark. No mark is used twice, so this never returns to an earlier
   * value.
   */
  private static List<Object> expectations(@Nullable TransactionLog log) {
    return log == null
        ? List.of()
        : List.of(log.outputs(), log.awaitingCommit(), log.stepsLeft().findFirst());
  }
}
