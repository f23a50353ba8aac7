package dev.txn.engine.runtime;

import dev.txn.engine.support.Ticker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Limits how many transactions one command may start, and until when. Running out of budget does
 * not interrupt a transaction that has started.
 *
 * @param maxTxns the most transactions to start, recovered transactions included
 * @param endsAt the deadline, on the scale of {@link Ticker#elapsed}; null for no deadline
 */
public record RunBudget(long maxTxns, @Nullable Duration endsAt) {
  public static final RunBudget UNLIMITED = new RunBudget(Long.MAX_VALUE, null);
  public static final RunBudget ONE = new RunBudget(1, null);

  /**
   * Whether another transaction may start. The first may start even after the deadline; otherwise a
   * short time limit would never make progress.
   */
  public boolean allowsAnother(long started, Ticker ticker) {
    return started < maxTxns && (started == 0 || !isOutOfTime(ticker));
  }

  public boolean isOutOfTime(Ticker ticker) {
    return endsAt != null && ticker.elapsed().compareTo(endsAt) >= 0;
  }
}
