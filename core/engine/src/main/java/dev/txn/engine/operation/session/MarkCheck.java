package dev.txn.engine.operation.session;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Deadline;
import dev.txn.engine.support.Durations;
import java.time.Duration;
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
    RunContext runContext = context.runContextFor(pipeline);
    for (int i = 0; i < MAX_TRIES; i++) {
      try (TransactionLog log = DryRun.openLogIfAny(pipeline)) {
        try {
          compareMarks(pipeline, log, outputs, context);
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
    runContext.warn("a run is going on and moves the outputs' marks, so they were not checked");
  }

  /**
   * Throws if an output has a mark although there is no state. That distinguishes a lost state from
   * a pipeline that has not run yet.
   */
  public static void requireNoMarks(CommandTarget target, Duration longestWait) {
    // Throws if the pipeline file does not say where its state is, since there is then nothing to
    // report on.
    target.home();
    String obstacle;
    try {
      Pipeline pipeline = target.pipeline();
      CommandContext context = target.context().silenced();
      boolean wasAnswered =
          context
              .callMaskingSecrets(
                  pipeline,
                  () ->
                      Deadline.within(
                          longestWait,
                          () -> {
                            try (OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
                              requireMatchingMarks(pipeline, context, outputs);
                              return true;
                            }
                          }))
              .isPresent();
      if (wasAnswered) {
        return;
      }
      obstacle = "they did not answer within " + Durations.format(longestWait);
    } catch (TxnException e) {
      if (e.fault() == Fault.STATE_MISMATCH) {
        throw e;
      }
      obstacle = e.getMessage();
    }
    target
        .context()
        .listener()
        .warning(
            "there is no state, and the outputs could not be asked whether there was one: "
                + obstacle,
            null);
  }

  private static void compareMarks(
      Pipeline pipeline,
      @Nullable TransactionLog log,
      OpenOutputs outputs,
      CommandContext context) {
    RunContext runContext = context.runContextFor(pipeline);
    if (log == null) {
      // Without a state, only the source can tell which outputs the templates stand for.
      OutputReconciler.requireUnmarked(
          outputs.withStreams(SourceStreams.unknownTo(null, pipeline, context)).declared(),
          runContext);
      return;
    }
    outputs.withStreamsOf(log);
    TransactionLog copy = log.scratchCopy();
    copy.storeDefinition(
        "",
        pipeline.definition(),
        OutputReconciler.reconcile(copy, outputs.declared(), runContext));
    new Deliverer(
            copy, new StateFolder(pipeline.state()).staging(), outputs.destinations(), runContext)
        .peekAtMarks();
  }

  /**
   * Returns everything in the log that determines which marks are expected. No mark is used twice,
   * so the result never returns to an earlier value.
   */
  private static List<Object> expectedMarks(@Nullable TransactionLog log) {
    return log == null ? List.of() : List.of(log.outputs(), log.awaitingCommit(), log.nextSteps());
  }
}
