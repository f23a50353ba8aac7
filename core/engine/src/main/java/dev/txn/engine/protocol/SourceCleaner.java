package dev.txn.engine.protocol;

import dev.txn.api.Fault;
import dev.txn.api.source.SourceReader;
import dev.txn.engine.log.Progress;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Tells the source what it may let go of, through an emitter that does nothing else. */
public final class SourceCleaner implements AutoCloseable {
  private final Opener<? extends SourceReader> opener;
  private final Conditions conditions;
  private @Nullable SourceReader emitter;
  private long cleanedBefore = 1;

  public SourceCleaner(Opener<? extends SourceReader> opener, Conditions conditions) {
    this.opener = opener;
    this.conditions = conditions;
  }

  void catchUpWith(Progress progress) {
    if (progress.oldestUnfinished() == cleanedBefore) {
      return;
    }
    try {
      if (emitter == null) {
        emitter = opener.open();
      }
      emitter.cleanupBefore(progress.oldestUnfinished());
      cleanedBefore = progress.oldestUnfinished();
    } catch (IOException | RuntimeException e) {
      conditions.warn(
          "cleaning up the source failed, and will be tried again later: "
              + Failures.classify(e, Fault.PASSING).getMessage());
      close();
    }
  }

  @Override
  public void close() {
    if (emitter != null) {
      Failures.closeOrWarn(emitter, "the emitter", conditions::warn);
      emitter = null;
    }
  }
}
