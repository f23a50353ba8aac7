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
  private static final int TRIES = 5;

  private MarkCheck() {}

  public static void require(Pipeline pipeline, CommandContext host, OpenOutputs outputs) {
    Retrier retries = host.retriesFor(pipeline);
    for (int i = 0; i < TRIES; i++) {
      try (TransactionLog log = DryRun.openIfAny(pipeline)) {
        try {
          compare(pipeline, log, outputs, retries);
          return;
        } catch (TxnException e) {
          boolean isAboutMarks =
              e.fault() == Fault.STATE_MISMATCH || e.fault() == Fault.WRONG_USAGE;
          try (TransactionLog later = DryRun.openIfAny(pipeline)) {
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
      Pipeline pipeline, @Nullable TransactionLog log, OpenOutputs outputs, Retrier retries) {
    if (log == null) {
      OutputReconciler.requireUnmarked(outputs.declared(), retries);
      return;
    }
    TransactionLog copy = log.scratchCopy();
    copy.define(
        "", pipeline.definition(), OutputReconciler.reconcile(copy, outputs.declared(), retries));
    new Deliverer(
            copy, new StateFolder(pipeline.state()).staging(), outputs.destinations(), retries)
        .peekAtMarks();
  }

  /**
   * Returns everything in the log that determines which marks are expected. No mark is used twice,
   * so the result never returns to an earlier value.
   */
  private static List<Object> expectations(@Nullable TransactionLog log) {
    return log == null
        ? List.of()
        : List.of(log.outputs(), log.awaitingCommit(), log.stepsLeft().findFirst());
  }
}
