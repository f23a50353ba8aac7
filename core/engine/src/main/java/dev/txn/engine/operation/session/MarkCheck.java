package dev.txn.engine.operation.session;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.statedir.StateFolder;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Checks the outputs' marks against the log, for a command that takes no lock and changes nothing.
 *
 * <p>A concurrent run may move a mark after the log was read. But a run stores each mark in the log
 * before it delivers that mark. So a mismatch is real if the log expects the same marks after the
 * check as before it. Otherwise the check starts again.
 */
public final class MarkCheck {
  private static final int MAX_TRIES = 5;

  private MarkCheck() {}

  public static void requireMatchingMarks(
      Pipeline pipeline, CommandContext context, OpenOutputs outputs) {
    Retrier retrier = context.retrierFor(pipeline);
    for (int i = 0; i < MAX_TRIES; i++) {
      try (TransactionLog log = DryRun.openLogIfAny(pipeline)) {
        try {
          compareMarks(pipeline, log, outputs, retrier);
          return;
        } catch (TxnException e) {
          boolean isAboutMarks =
              e.fault() == Fault.STATE_MISMATCH || e.fault() == Fault.WRONG_USAGE;
          try (TransactionLog later = DryRun.openLogIfAny(pipeline)) {
            if (!isAboutMarks || expectedMarks(log).equals(expectedMarks(later))) {
              throw e;
            }
          }
        }
      }
    }
    retrier
        .context()
        .warn("a run is going on and moves the outputs' marks, so they were not checked");
  }

  private static void compareMarks(
      Pipeline pipeline, @Nullable TransactionLog log, OpenOutputs outputs, Retrier retrier) {
    if (log == null) {
      OutputReconciler.requireUnmarked(outputs.declared(), retrier);
      return;
    }
    TransactionLog copy = log.scratchCopy();
    copy.storeDefinition(
        "", pipeline.definition(), OutputReconciler.reconcile(copy, outputs.declared(), retrier));
    new Deliverer(
            copy, new StateFolder(pipeline.state()).staging(), outputs.destinations(), retrier)
        .peekAtMarks();
  }

  /**
   * Returns everything in the log that determines which marks are expected. No mark is used twice,
   * so the result never returns to an earlier value.
   */
  private static List<Object> expectedMarks(@Nullable TransactionLog log) {
    return log == null
        ? List.of()
        : List.of(log.outputs(), log.awaitingCommit(), log.stepsLeft().findFirst());
  }
}
