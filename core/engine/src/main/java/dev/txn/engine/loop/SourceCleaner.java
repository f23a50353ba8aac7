package dev.txn.engine.loop;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.SourceReader;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.runtime.IoSupplier;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells the source which transactions are finished, so that it may release their input. It calls
 * the coordinator, and an emitter that is opened only for this purpose.
 */
public final class SourceCleaner implements AutoCloseable {
  private final IoSupplier<? extends SourceReader> opener;
  private final Planner planner;
  private final RunContext conditions;
  private @Nullable SourceReader emitter;
  private long cleanedBefore = 1;

  public SourceCleaner(
      IoSupplier<? extends SourceReader> opener, Planner planner, RunContext conditions) {
    this.planner = planner;
    this.opener = opener;
    this.conditions = conditions;
  }

  void catchUpWith(LogTotals progress) {
    if (progress.oldestUnfinished() == cleanedBefore) {
      return;
    }
    Optional<TxnException> failure = planner.cleanupBefore(progress.oldestUnfinished());
    if (failure.isPresent()) {
      warn(failure.get());
      return;
    }
    try {
      if (emitter == null) {
        emitter = opener.open();
      }
      emitter.cleanupBefore(progress.oldestUnfinished());
      cleanedBefore = progress.oldestUnfinished();
    } catch (IOException | RuntimeException e) {
      warn(Failures.classify(e, Fault.PASSING));
      close();
    }
  }

  private void warn(TxnException failure) {
    conditions.warn(
        "cleaning up the source failed, and will be tried again later: " + failure.getMessage());
  }

  @Override
  public void close() {
    if (emitter != null) {
      Failures.closeOrWarn(emitter, "the emitter", conditions::warn);
      emitter = null;
    }
  }
}
