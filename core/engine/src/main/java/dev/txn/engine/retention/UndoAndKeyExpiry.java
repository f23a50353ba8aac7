package dev.txn.engine.retention;

import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputSet;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.runtime.RunContext;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Drops undo data that is older than {@code keep.undo}, and dedupe keys that are older than {@code
 * within}.
 */
public final class UndoAndKeyExpiry {
  private final TransactionLog log;
  private final OutputSet outputs;
  private final Duration undoRetention;
  private final Duration dedupeWindow;
  private final RunContext context;

  /** Nothing expires before this time, so most transactions can skip the scan. */
  private Instant nextExpiry = Instant.MIN;

  /** {@code dedupeWindow} is zero for a pipeline without {@code dedupe}. */
  public UndoAndKeyExpiry(
      TransactionLog log,
      OutputSet outputs,
      Duration undoRetention,
      Duration dedupeWindow,
      RunContext context) {
    this.log = log;
    this.outputs = outputs;
    this.undoRetention = undoRetention;
    this.dedupeWindow = dedupeWindow;
    this.context = context;
  }

  public void dropExpired() {
    // A transaction that has waited for days still needs the keys of the days before its own clock.
    Instant now =
        log.find(log.totals().oldestUnfinished())
            .map(Transaction::time)
            .orElse(context.ticker().now());
    if (!now.isBefore(nextExpiry)) {
      nextExpiry = Collections.min(List.of(dropUndo(now), dropKeys(now)));
    }
  }

  private Instant dropUndo(Instant now) {
    Predicate<Transaction> expired = each -> hasExpired(each, undoRetention, now);
    if (log.oldestWithUndo().filter(expired).isPresent()) {
      // Of a template's many outputs, only those that the transactions wrote to have undo of them.
      Set<String> written = new HashSet<>();
      log.dropUndo(
          expired.and(
              each -> {
                each.outputShares().forEach(share -> written.add(share.name()));
                return true;
              }));
      long first =
          log.oldestWithUndo().map(Transaction::txid).orElse(log.totals().oldestUnfinished());
      for (Destination destination :
          outputs.destinations().stream()
              .filter(each -> !Template.isOfTemplate(each.name()) || written.contains(each.name()))
              .toList()) {
        try {
          destination.dropUndoBefore(first);
        } catch (TxnException e) {
          context.warn(
              "dropping old undo failed, and will be tried again later: " + e.getMessage());
        }
      }
    }
    return log.oldestWithUndo().map(Transaction::time).orElse(now).plus(undoRetention);
  }

  private Instant dropKeys(Instant now) {
    if (dedupeWindow.isZero()) {
      // The keys stay, so that one run with "dedupe" left out by mistake does not lose them.
      return Instant.MAX;
    }
    Optional<Transaction> oldest = log.dedupeKeys().oldestHolder();
    Set<Long> pinned = log.dedupeKeys().pinned();
    while (oldest.isPresent()
        && hasExpired(oldest.get(), dedupeWindow, now)
        && !pinned.contains(oldest.get().txid())) {
      log.dedupeKeys().expire(oldest.get().txid());
      oldest = log.dedupeKeys().oldestHolder();
    }
    return oldest.map(Transaction::time).orElse(now).plus(dedupeWindow);
  }

  private boolean hasExpired(Transaction transaction, Duration life, Instant now) {
    return transaction.txid() < log.totals().oldestUnfinished()
        && !transaction.time().plus(life).isAfter(now);
  }
}
