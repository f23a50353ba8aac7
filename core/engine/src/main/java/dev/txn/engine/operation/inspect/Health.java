package dev.txn.engine.operation.inspect;

import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The answer to "is it healthy?". The first that holds is given. */
public enum Health {
  /** The last run was refused, has failed, or has found a difference. */
  FAILING,
  /** Nothing has succeeded for longer than was allowed. */
  STALE,
  /** Work was cut off, and no run is at it. */
  UNFINISHED,
  /** Nothing has succeeded or failed yet. */
  NEW,
  OK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  static Health of(
      TransactionLog log,
      boolean hasFailed,
      boolean running,
      @Nullable Instant lastSuccess,
      @Nullable Duration maxAge) {
    if (hasFailed) {
      return FAILING;
    } else if (isStale(lastSuccess, maxAge)) {
      return STALE;
    } else if (!running
        && (log.progress().unfinished() > 0
            || log.intent().isPresent()
            || log.halfChangedFrom().isPresent())) {
      return UNFINISHED;
    }
    return lastSuccess == null ? NEW : OK;
  }

  /** A time in the future, from a clock that has since been put right, would hide any silence. */
  static @Nullable Instant lastSuccess(StateFolder state, @Nullable Instant lastCommit) {
    return Stream.concat(state.lastSuccess().read().stream(), Stream.ofNullable(lastCommit))
        .filter(Ticker.SYSTEM.now().plusSeconds(60)::isAfter)
        .max(Comparator.naturalOrder())
        .orElse(null);
  }

  static boolean isStale(@Nullable Instant lastSuccess, @Nullable Duration maxAge) {
    return maxAge != null
        && (lastSuccess == null
            || Duration.between(lastSuccess, Ticker.SYSTEM.now()).compareTo(maxAge) > 0);
  }
}
