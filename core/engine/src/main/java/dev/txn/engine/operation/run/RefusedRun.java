package dev.txn.engine.operation.run;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.yaml.PipelineFile;

/**
 * Records why a run could not begin as the pipeline's last error, so that {@code txn inspect} does
 * not report the pipeline as healthy.
 */
public final class RefusedRun {
  private RefusedRun() {}

  /**
   * Stores the failure, if the pipeline has a state that this version of txn can read. Finding the
   * lock held by another run does not count as a failure.
   */
  @SuppressWarnings("EmptyCatch")
  public static void record(CommandTarget target, TxnException failure) {
    try {
      PipelineFile.NameAndState home = target.likelyHome();
      StateFolder state = new StateFolder(home.state());
      if (failure.fault() == Fault.LOCKED || !state.exists()) {
        return;
      }
      try (TransactionLog log = state.openForReading()) {
        if (target.isState() || log.identity().name().equals(home.name())) {
          state.lastRefusal().record(describe(failure));
        }
      }
    } catch (TxnException e) {
      // The state cannot be read, which txn inspect reports by itself.
    }
  }

  private static RunFailure describe(TxnException failure) {
    if (failure instanceof PipelineFileException wrong) {
      Problem first = wrong.problems().get(0);
      return new RunFailure(
          Ticker.SYSTEM.now(),
          wrong.file() + ":" + first.place().line() + ": " + first.message(),
          first.hint(),
          wrong.code().name());
    }
    return RunFailure.of(Ticker.SYSTEM.now(), failure);
  }
}
