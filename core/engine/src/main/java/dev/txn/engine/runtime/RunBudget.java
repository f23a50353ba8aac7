package dev.txn.engine.runtime;

import dev.txn.engine.support.Ticker;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * How much one command may start. What it has started, it finishes.
 *
 * @param maxTxns transactions in all, recovered ones included
 * @param endsAt as {@link Ticker#elapsed} counts; null for no end
 */
public record RunBudget(long maxTxns, @Nullable Duration endsAt) {
  public static final RunBudget UNLIMITED = new RunBudget(Long.MAX_VALUE, null);
  public static final RunBudget ONE = new RunBudget(1, null);

  /** The first is started however late it is, or a short time would never move anything. */
  public boolean allowsAnother(long started, Ticker ticker) {
    return started < maxTxns && (started == 0 || !isOutOfTime(ticker));
  }

  public boolean isOutOfTime(Ticker ticker) {
    return endsAt != null && ticker.elapsed().compareTo(endsAt) >= 0;
  }
}
