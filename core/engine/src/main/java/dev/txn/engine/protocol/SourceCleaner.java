package dev.txn.engine.protocol;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.SourceReader;
import dev.txn.engine.log.Progress;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Tells the source what it may let go of, through the coordinator and an emitter that does nothing
 * else.
 */
public final class SourceCleaner implements AutoCloseable {
  private final Opener<? extends SourceReader> opener;
  private final Planner planner;
  private final Conditions conditions;
  private @Nullable SourceReader emitter;
  private long cleanedBefore = 1;

  public SourceCleaner(
      Opener<? extends SourceReader> opener, Planner planner, Conditions conditions) {
    this.planner = planner;
    this.opener = opener;
    this.conditions = conditions;
  }

  void catchUpWith(Progress progress) {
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
