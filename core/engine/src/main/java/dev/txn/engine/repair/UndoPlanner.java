package dev.txn.engine.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.runtime.RunContext;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * Finds which transactions a keyed output has merged, and plans the steps that undo them, newest
 * first.
 */
final class UndoPlanner {
  private final TransactionLog log;
  private final Destination destination;
  private final NavigableSet<Long> undoable;

  UndoPlanner(TransactionLog log, Destination destination, RunContext context) {
    this.log = log;
    this.destination = destination;
    this.undoable = new TreeSet<>(context.retrier().get(destination::undoableTxids));
  }

  /**
   * Whether the output has merged rows of the transaction. The output is asked as well as the log,
   * since only the output knows of commits that landed after they were given up.
   */
  boolean hasMerged(Transaction transaction) {
    return undoable.contains(transaction.txid())
        || shareWithRows(transaction).filter(OutputShare::delivered).isPresent();
  }

  /**
   * Returns where a replay must start to redo {@code first}. A state output that lacks undo is
   * rebuilt, if all that it has merged is replayed.
   */
  long firstToRedo(long first, Set<Long> replayed) {
    if (!destination.isStateOutput()
        || log.transactionsFrom(first)
            .filter(this::hasMerged)
            .allMatch(each -> undoable.contains(each.txid()))) {
      return first;
    }
    List<Long> merged =
        log.transactionsFrom(1)
            .filter(each -> each.status() != Status.RETRACTED && hasMerged(each))
            .map(Transaction::txid)
            .toList();
    return replayed.containsAll(merged) ? merged.stream().reduce(first, Math::min) : first;
  }

  /** Throws unless all that the output has merged from {@code first} on is replayed. */
  void requireReplayedFrom(long first, Set<Long> replayed) {
    if (log.transactionsFrom(first)
        .anyMatch(
            each ->
                each.status() != Status.RETRACTED
                    && hasMerged(each)
                    && !replayed.contains(each.txid()))) {
      throw new LaterTransactionsNeeded(destination.name(), first);
    }
  }

  /** Returns the steps that undo only these transactions, whose keys no other later one has. */
  List<Intent.Step> undoStepsOf(Set<Long> txids, Supplier<Mark> marks) {
    return txids.stream()
        .filter(undoable::contains)
        .sorted(Comparator.reverseOrder())
        .map(
            txid ->
                Intent.Step.withoutRows(Intent.Action.UNDO, txid, destination.name(), marks.get()))
        .toList();
  }

  /**
   * Returns the steps that undo every transaction from {@code first} on. Throws if any of them is
   * impossible.
   */
  List<Intent.Step> undoStepsFrom(long first, Supplier<Mark> marks) {
    for (long txid : undoable.tailSet(first, true).descendingSet()) {
      if (log.find(txid).isEmpty()) {
        throw refusal(txid, "the state does not know", txid + 1);
      }
    }
    List<Transaction> doomed =
        new ArrayList<>(
            log.transactionsFrom(first)
                .filter(each -> hasMerged(each) || mayHaveMerged(each))
                .toList());
    Collections.reverse(doomed);
    if (destination.isStateOutput()
        && !doomed.isEmpty()
        && log.findNewest(first - 1, this::hasMerged).isEmpty()) {
      return List.of(
          Intent.Step.withoutRows(Intent.Action.CLEAR, first, destination.name(), marks.get()));
    }
    for (Transaction each : doomed) {
      if (!undoable.contains(each.txid()) && (hasMerged(each) || !log.hasUndo(each.txid()))) {
        throw refusal(
            each.txid(),
            "is past keep.undo, "
                + (destination.isStateOutput()
                    ? "or was pruned or erased"
                    : "was erased, or has another pipeline's rows on top"),
            each.txid() + 1);
      }
    }
    return doomed.stream()
        .map(
            each ->
                Intent.Step.withoutRows(
                    Intent.Action.UNDO, each.txid(), destination.name(), marks.get()))
        .toList();
  }

  /**
   * Whether an unconfirmed commit of the transaction may have landed, or may still land. Undoing a
   * commit that has not landed only moves the mark.
   */
  private boolean mayHaveMerged(Transaction transaction) {
    return !destination.isStateOutput()
        && transaction.status() != Status.RETRACTED
        && shareWithRows(transaction).isPresent();
  }

  private Optional<OutputShare> shareWithRows(Transaction transaction) {
    return shareWithRows(transaction, destination.name());
  }

  static Optional<OutputShare> shareWithRows(Transaction transaction, String output) {
    return transaction
        .shareOf(output)
        .filter(share -> share.staged().keying() != null && share.staged().changesRows());
  }

  private TxnException refusal(long txid, String why, long reach) {
    return new TxnException(
        ErrorCode.CANNOT_UNDO,
        "output \""
            + destination.name()
            + "\" is keyed, and cannot undo transaction "
            + txid
            + ", which "
            + why,
        "nothing was changed. "
            + (reach > log.totals().lastTxid()
                ? ""
                : "It can go back as far as txn replay --txid "
                    + reach
                    + ".., or a rewind to "
                    + txid
                    + ". ")
            + (destination.isStateOutput()
                ? "txn replay --txid 1.. needs no undo"
                : "Other outputs can be replayed with --output"));
  }
}
