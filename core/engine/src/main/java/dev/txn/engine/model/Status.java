package dev.txn.engine.model;

import java.util.Locale;
import java.util.Set;

/**
 * Lists the statuses of a transaction, and is the one table of the legal transitions.
 *
 * <pre>
 * PLANNED --prepare--&gt; PREPARED --commit--&gt; COMMITTED
 * PLANNED or PREPARED --skip--&gt; SKIPPED
 * any other --rewind--&gt; RETRACTED
 * </pre>
 */
public enum Status {
  PLANNED,
  PREPARED,
  COMMITTED,
  SKIPPED,
  RETRACTED;

  /**
   * Whether a transaction may move from this status to {@code next}. PREPARED may follow itself,
   * since a prepared transaction may be staged again.
   */
  public boolean mayBecome(Status next) {
    return switch (this) {
      case PLANNED -> Set.of(PREPARED, SKIPPED, RETRACTED).contains(next);
      case PREPARED -> Set.of(PREPARED, COMMITTED, SKIPPED, RETRACTED).contains(next);
      case COMMITTED, SKIPPED -> next == RETRACTED;
      case RETRACTED -> false;
    };
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
