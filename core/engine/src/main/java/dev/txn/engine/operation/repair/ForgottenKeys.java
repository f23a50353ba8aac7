package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.support.Txids;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Guards against the duplicates that a rewind can let through. Its input is read again at a later
 * time, when dedupe may no longer know the keys of the transactions that stay.
 */
public record ForgottenKeys(TransactionLog log, Duration within, RunContext context) {
  public static ForgottenKeys of(Pipeline pipeline, WriteSession session) {
    return new ForgottenKeys(
        session.log(), pipeline.transform().dedupeWindow(), session.runContext());
  }

  /** Throws if keys have expired between a rewind and the first run after it. */
  public void refuseAfterRewind() {
    Optional<Transaction> newest =
        within.isZero() ? Optional.empty() : log.find(log.totals().lastTxid());
    Instant rewound =
        newest
            .filter(each -> each.status() == Status.RETRACTED)
            .map(Transaction::finishedAt)
            .orElse(null);
    if (rewound == null) {
      return;
    }
    long kept =
        log.findNewest(log.totals().lastTxid(), each -> each.status() != Status.RETRACTED)
            .map(Transaction::txid)
            .orElse(0L);
    List<Transaction> retracted = log.transactionsFrom(kept + 1).toList();
    SortedSet<Long> forgotten = findAt(context.ticker().now(), retracted, kept);
    // The user has accepted those at the rewind.
    forgotten.removeAll(findAt(rewound, retracted, kept));
    if (!forgotten.isEmpty()) {
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          describe(forgotten),
          "nothing was read. Raise dedupe.within for this run, or go further back with txn rewind"
              + " --to "
              + (forgotten.first() - 1));
    }
  }

  void checkRewind(List<Transaction> retracted, Rewind.Request request) {
    SortedSet<Long> forgotten = findAt(context.ticker().now(), retracted, request.to());
    if (forgotten.isEmpty()) {
      return;
    } else if (!request.acceptChanged()) {
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          describe(forgotten),
          "nothing was changed. txn replay --txid "
              + (request.to() + 1)
              + ".. drops the same records again. Or go further back, with --to "
              + (forgotten.first() - 1)
              + ", or accept the duplicates with --accept-changed");
    }
    context.warn(describe(forgotten));
  }

  /**
   * The transactions up to {@code kept} whose keys the retracted ones need, and that are too old.
   */
  private SortedSet<Long> findAt(Instant time, List<Transaction> retracted, long kept) {
    long oldestHolder = log.dedupeKeys().oldestHolder().map(Transaction::txid).orElse(kept + 1);
    return retracted.stream()
        .filter(each -> !within.isZero())
        .flatMap(each -> log.dedupeKeys().holdersOfDropped(each.txid()).stream())
        .flatMap(txid -> log.find(txid).stream())
        .filter(held -> held.txid() <= kept && held.isLive())
        .filter(held -> held.txid() < oldestHolder || !held.time().plus(within).isAfter(time))
        .map(Transaction::txid)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static String describe(SortedSet<Long> forgotten) {
    return "the records that were dropped as duplicates of "
        + Txids.describe(forgotten)
        + " will get through when they are read again, since dedupe.within is over";
  }
}
