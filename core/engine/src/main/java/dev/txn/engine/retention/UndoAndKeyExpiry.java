package dev.txn.engine.retention;

import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.runtime.RunContext;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Drops undo data that is older than {@code keep.undo}, and dedupe keys that are older than {@code
 * within}.
 */
public final class UndoAndKeyExpiry {
  private final TransactionLog log;
  private final List<Destination> destinations;
  private final Duration undo;
  private final Duration within;
  private final RunContext conditions;

  /** Nothing expires before this time, so most transactions can skip the scan. */
  private Instant due = Instant.MIN;

  /** {@code within} is zero for a pipeline without {@code dedupe}. */
  public UndoAndKeyExpiry(
      TransactionLog log,
      List<Destination> destinations,
      Duration undo,
      Duration within,
      RunContext conditions) {
    this.log = log;
    this.destinations = destinations;
    this.undo = undo;
    this.within = within;
    this.conditions = conditions;
  }

  public void catchUp() {
    // A transaction that has waited for days still needs the keys of the days before its own clock.
    Instant now =
        log.find(log.progress().oldestUnfinished())
            .map(Transaction::time)
            .orElse(conditions.ticker().now());
    if (!now.isBefore(due)) {
      due = Collections.min(List.of(dropUndo(now), dropKeys(now)));
    }
  }

  private Instant dropUndo(Instant now) {
    Predicate<Transaction> expired = each -> isOver(each, undo, now);
    if (log.oldestWithUndo().filter(expired).isPresent()) {
      log.dropUndo(expired);
      long first =
          log.oldestWithUndo().map(Transaction::txid).orElse(log.progress().oldestUnfinished());
      for (Destination destination : destinations) {
        try {
          destination.dropUndoBefore(first);
        } catch (TxnException e) {
          conditions.warn(
              "dropping old undo failed, and will be tried again later: " + e.getMessage());
        }
      }
    }
    return log.oldestWithUndo().map(Transaction::time).orElse(now).plus(undo);
  }

  private Instant dropKeys(Instant now) {
    Optional<Transaction> oldest = log.dedupeKeys().oldest();
    while (oldest.isPresent() && isOver(oldest.get(), within, now)) {
      log.dedupeKeys().expire(oldest.get().txid());
      oldest = log.dedupeKeys().oldest();
    }
    return within.isZero() ? Instant.MAX : oldest.map(Transaction::time).orElse(now).plus(within);
  }

  private boolean isOver(Transaction transaction, Duration life, Instant now) {
    return transaction.txid() < log.progress().oldestUnfinished()
        && !transaction.time().plus(life).isAfter(now);
  }
}
