package dev.txn.engine.repair;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * Decides when a replay must reach beneath the complete batches of an output without a key. Each
 * such batch has put the earlier rows aside, and removing it brings them back. So they can be
 * changed only by removing the later complete batches, newest first, and delivering them again.
 */
final class SupersededRows {
  private final TransactionLog log;
  private final String output;
  private final Map<Long, Boolean> isCompleteToday = new HashMap<>();

  /** The transactions that may have put the earlier rows aside. */
  private final NavigableSet<Long> complete;

  /** The transactions whose rows are not those that the replay has staged. */
  private final NavigableSet<Long> stale = new TreeSet<>();

  /** The transactions to remove, and the range of those that are then delivered again. */
  record Redo(Set<Long> removed, long first, long last) {
    static final Redo NONE = new Redo(Set.of(), Long.MAX_VALUE, 0);
  }

  SupersededRows(TransactionLog log, String output, NavigableSet<Long> complete) {
    this.complete = complete;
    this.log = log;
    this.output = output;
  }

  /** Whether the transaction may have put the earlier rows aside. */
  boolean mayBeComplete(long txid) {
    return complete.contains(txid);
  }

  void add(Transaction transaction, StagedOutput today, boolean needsRepair) {
    isCompleteToday.put(transaction.txid(), today.replacesAll());
    if (needsRepair
        || transaction
            .shareOf(output)
            .map(
                share ->
                    !share.delivered() || share.outdated() || !share.staged().hasSameRowsAs(today))
            .orElse(today.changesRows())) {
      stale.add(transaction.txid());
    }
  }

  /**
   * Throws if the replay needs other transactions. {@code retracted} are those whose rows must go.
   */
  Redo plan(NavigableSet<Long> retracted) {
    if (complete.isEmpty()) {
      return Redo.NONE;
    }
    Predicate<Long> isChosen =
        txid -> isCompleteToday.containsKey(txid) || retracted.contains(txid);
    long leftAlone =
        complete.stream()
            .filter(txid -> !isChosen.test(txid) && isDelivered(log.get(txid)))
            .reduce(0L, Math::max);
    long lasting = newestCompleteUpTo(Long.MAX_VALUE, leftAlone);
    // Stale rows matter only while a rewind can bring them back.
    long first =
        stale.tailSet(leftAlone, false).stream()
            .filter(
                txid ->
                    txid < complete.last() && log.hasUndo(requireNonNull(complete.higher(txid))))
            .findFirst()
            .orElse(Long.MAX_VALUE);
    if (complete.tailSet(lasting, false).stream().anyMatch(isChosen)) {
      requireUndo(lasting);
      first = Math.min(first, lasting);
    }
    if (!retracted.isEmpty() && complete.higher(retracted.first()) != null) {
      first = Math.min(first, retracted.first());
    }
    if (first < leftAlone) {
      throw new TxnException(
          ErrorCode.LATER_TRANSACTIONS_NEEDED,
          "output \""
              + output
              + "\" has the complete batch of transaction "
              + leftAlone
              + " on top of the retracted transaction "
              + first,
          "nothing was changed. Replay through the newest: txn replay --txid " + first + "..");
    }
    if (first == Long.MAX_VALUE) {
      return Redo.NONE;
    }
    // A batch that is complete no more needs the rows before it, whose undo may have expired.
    long base = newestCompleteUpTo(first, leftAlone);
    return new Redo(complete.tailSet(base, false), base, complete.last());
  }

  /** The newest transaction up to {@code last} that is complete after the replay. */
  private long newestCompleteUpTo(long last, long leftAlone) {
    return isCompleteToday.keySet().stream()
        .filter(txid -> txid <= last && isCompleteToday.getOrDefault(txid, false))
        .reduce(leftAlone, Math::max);
  }

  /** Throws if rows from {@code first} on must come back that are neither kept nor replayed. */
  private void requireUndo(long first) {
    for (long txid :
        log.transactionsFrom(first)
            .filter(each -> each.status() != Status.RETRACTED && isDelivered(each))
            .map(Transaction::txid)
            .toList()) {
      Long superseder = complete.higher(txid);
      if (superseder != null && !isCompleteToday.containsKey(txid) && !log.hasUndo(superseder)) {
        throw new TxnException(
            ErrorCode.CANNOT_UNDO,
            "output \""
                + output
                + "\" cannot bring back the rows that the complete batch of transaction "
                + superseder
                + " replaced, since that is past keep.undo",
            "nothing was changed. Replay those too: txn replay --txid " + txid + "..");
      }
    }
  }

  private boolean isDelivered(Transaction transaction) {
    return transaction.shareOf(output).filter(OutputShare::delivered).isPresent();
  }
}
