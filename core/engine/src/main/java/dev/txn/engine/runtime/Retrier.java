package dev.txn.engine.runtime;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.support.Durations;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.StoppedException;
import java.time.Duration;
import java.util.function.Supplier;

/** Decides whether and when a step that failed is tried again. */
public record Retrier(RunContext context) {

  /** Runs a step, and retries it until it succeeds or the policy allows no more tries. */
  public void run(Runnable step) {
    get(
        () -> {
          step.run();
          return true;
        });
  }

  /** Like {@link #run}, for a step that returns a result. */
  public <T> T get(Supplier<T> step) {
    for (int failures = 1; ; failures++) {
      try {
        return step.get();
      } catch (TxnException e) {
        if (!allowsRetry(e, failures)) {
          throw asPermanent(e, failures);
        } else if (!context.pause(announceRetry(e, failures))) {
          throw new StoppedException();
        }
      }
    }
  }

  public boolean allowsRetry(TxnException failure, int failures) {
    return Failures.isRetryable(failure) && failures < context.retry().attempts();
  }

  /** Warns that a step will be tried again, and returns how long to wait first. */
  public Duration announceRetry(TxnException failure, int failures) {
    Duration wait = context.retry().backoffAfter(failures);
    context.warn(failure.getMessage() + "; trying again in " + Durations.format(wait));
    return wait;
  }

  /** Makes the last failure permanent, so that an enclosing step does not multiply the retries. */
  public static TxnException asPermanent(TxnException failure, int failures) {
    return !Failures.isRetryable(failure)
        ? failure
        : new TxnException(
            Fault.PERMANENT,
            failure.getMessage() + (failures > 1 ? " (tried " + failures + " times)" : ""),
            failure.hint(),
            failure);
  }
}
