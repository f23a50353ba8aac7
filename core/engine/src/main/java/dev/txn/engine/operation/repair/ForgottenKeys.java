package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.support.Txids;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Guards against the duplicates that a rewind can let through. Its input is read again at a later
 * time, when dedupe would no longer know the keys of the transactions that stay.
 */
record ForgottenKeys(TransactionLog log, Duration within, RunContext context) {
  /** Returns the transactions whose keys must last. Throws if some are too old already. */
  Set<Long> check(List<Transaction> retracted, Rewind.Request request) {
    List<Transaction> holders =
        retracted.stream()
            .filter(each -> !within.isZero())
            .flatMap(each -> log.dedupeKeys().holdersOfDropped(each.txid()).stream())
            .distinct()
            .flatMap(txid -> log.find(txid).stream())
            .filter(held -> held.txid() <= request.to() && held.isLive())
            .toList();
    Collection<Long> pinned = log.dedupeKeys().pinned();
    SortedSet<Long> forgotten =
        holders.stream()
            .filter(held -> !pinned.contains(held.txid()) && hasExpired(held))
            .map(Transaction::txid)
            .collect(Collectors.toCollection(TreeSet::new));
    if (!forgotten.isEmpty()) {
      report(forgotten, request);
    }
    return holders.stream()
        .map(Transaction::txid)
        .filter(txid -> !forgotten.contains(txid))
        .collect(Collectors.toSet());
  }

  private boolean hasExpired(Transaction holder) {
    return log.dedupeKeys()
            .oldestHolder()
            .filter(oldest -> oldest.txid() <= holder.txid())
            .isEmpty()
        || !holder.time().plus(within).isAfter(context.ticker().now());
  }

  private void report(SortedSet<Long> forgotten, Rewind.Request request) {
    String message =
        "the records that were dropped as duplicates of "
            + Txids.describe(forgotten)
            + " will get through when they are read again, since dedupe.within is over";
    if (!request.acceptChanged()) {
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          message,
          "nothing was changed. txn replay --txid "
              + (request.to() + 1)
              + ".. drops the same records again. Or go further back, with --to "
              + (forgotten.first() - 1)
              + ", or accept the duplicates with --accept-changed");
    }
    context.warn(message);
  }
}
