package dev.txn.engine.operation.erase;

import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.support.Txids;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Finds the rows of one output that an erasure cannot reach. */
final class MissedRows {
  private final OutputEraser eraser;
  private final Destination output;
  private final boolean keepsRows;
  private final WriteSession session;
  private final TransactionLog log;

  MissedRows(OutputEraser eraser, OutputReconciler.Declared declared, WriteSession session) {
    this.eraser = eraser;
    this.output = declared.destination();
    this.keepsRows = declared.location() != null;
    this.session = session;
    this.log = session.log();
  }

  /**
   * Reports the rows that no replay knows of: those that a rewind has left, and those of commits
   * that the log lacks. Undo tells of them in a keyed table, so this must come before its deletion.
   */
  Optional<Erase.Unreached> findStray(Set<String> cleanDigests) {
    if (!keepsRows) {
      return Optional.empty();
    } else if (!canChange()
        && log.hasForgottenInputOf(output.name())
        && log.outdatedIn(output.name()).isEmpty()) {
      return Optional.of(because(", which has rows from before a reset or a corrected input"));
    }
    List<Long> stray =
        txidsWithRows()
            .distinct()
            .sorted()
            .filter(txid -> log.find(txid).filter(each -> isCovered(each, cleanDigests)).isEmpty())
            .toList();
    return stray.isEmpty()
        ? Optional.empty()
        : Optional.of(
            because(
                ", which has rows of "
                    + Txids.describe(stray)
                    + " that were left by a rewind, a skip or a lost state"));
  }

  /**
   * Reports the transactions that the output has neither got again, nor lost the person's rows of.
   */
  List<Erase.Unreached> findUnrepaired(Collection<Long> unread) {
    List<Erase.Unreached> found = new ArrayList<>();
    long first = output.isKeyed() ? 0 : log.lastReplacements().getOrDefault(output.name(), 0L);
    List<Long> outdated =
        log.outdatedIn(output.name()).stream().filter(txid -> txid >= first).toList();
    if (!outdated.isEmpty()) {
      found.add(
          because(
              ", which "
                  + (canChange() ? "no longer has the undo for " : "cannot take back ")
                  + Txids.describe(outdated)
                  + ", as this or an earlier repair needs"));
    }
    List<Long> blind = eraser.beyondReach(unread);
    if (!blind.isEmpty()) {
      found.add(
          because(
              ": "
                  + Txids.describe(blind)
                  + " cannot be replayed, and "
                  + (canChange()
                      ? "its rows do not tell whose they are"
                      : "it cannot take rows back")));
    }
    return found;
  }

  Erase.Unreached because(String why) {
    return new Erase.Unreached(output.name(), "output \"" + output.name() + "\"" + why);
  }

  private boolean canChange() {
    return OutputEraser.canChange(output);
  }

  private Stream<Long> txidsWithRows() {
    if (!canChange()) {
      return Stream.concat(
          log.lostTxidsOf(output.name()).stream(),
          log.transactionsFrom(1)
              .map(Transaction::txid)
              .filter(txid -> eraser.heldShareOf(txid).isPresent()));
    }
    // A keyed table outlasts a lost state, and its undo of those transactions expires.
    return Stream.concat(
        session.runContext().retrier().get(output::knownTxids).stream(),
        output.isKeyed() && !output.isStateOutput()
            ? log.lostTxidsOf(output.name()).stream()
            : Stream.empty());
  }

  /** Whether the erasure deals with the transaction's rows, or its input has nobody to erase. */
  private boolean isCovered(Transaction transaction, Set<String> cleanDigests) {
    return transaction.prepared() != null
        && (cleanDigests.contains(transaction.requirePrepared().input().digest())
            || (transaction.status() != Status.RETRACTED
                && transaction.shareOf(output.name()).filter(OutputShare::delivered).isPresent()));
  }
}
