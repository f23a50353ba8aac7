package dev.txn.engine.operation.repair;

import dev.txn.api.output.StagedRows;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.keyed.LaterKeys;
import dev.txn.engine.keyed.UndoFiles;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.process.AttemptOutcome;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Finds the transactions that a replay must redo besides the chosen ones. */
public record LaterTransactions(ReplayScope scope, WriteSession session) {
  /**
   * Returns the chosen transactions, and those that may share dedupe keys with them or that a keyed
   * output has merged from {@code first} on.
   */
  List<Transaction> dependingOn(NavigableSet<Long> chosen, long first) {
    TransactionLog log = session.log();
    List<Transaction> withKeys =
        scope.pipeline().transform().dedupes().isEmpty()
            ? List.of()
            : chosen.stream().map(log::get).toList();
    return log.transactionsFrom(Math.min(first, chosen.first()))
        .filter(
            each ->
                chosen.contains(each.txid())
                    || withKeys.stream().anyMatch(earlier -> scope.mayShareKeys(earlier, each))
                    || (each.txid() >= first
                        && each.status() != Status.RETRACTED
                        && each.outputShares().stream()
                            .anyMatch(
                                share -> share.delivered() && share.staged().keying() != null)))
        .toList();
  }

  /** For each keyed output that the staged transactions change, the first one that does. */
  Map<Destination, Long> findChangedOutputs(
      SortedMap<Long, AttemptOutcome.Staged> staged, List<OutputReconciler.Declared> outputs) {
    Map<Destination, Long> changed = new LinkedHashMap<>();
    for (OutputReconciler.Declared output : outputs) {
      Destination destination = output.destination();
      if (destination.isKeyed()) {
        Set<Long> altered = session.runContext().retrier().get(destination::alteredTxids);
        staged.entrySet().stream()
            .filter(
                each ->
                    altered.contains(each.getKey())
                        || changes(session.log().get(each.getKey()), each.getValue(), destination))
            .findFirst()
            .ifPresent(each -> changed.put(destination, each.getKey()));
      }
    }
    return changed;
  }

  /** Whether the output can take the staged rows while the later transactions stay in place. */
  boolean canStayInPlace(Destination output, SortedMap<Long, AttemptOutcome.Staged> staged)
      throws IOException {
    SortedMap<Long, StagedRows> rows = new TreeMap<>();
    staged.forEach(
        (txid, each) ->
            rows.put(
                txid,
                each.outputOf(output.name())
                    .map(found -> Deliverer.rowsOf(found, each.request().folder()))
                    .orElse(Deliverer.NO_ROWS)));
    return output.isStateOutput()
        && LaterKeys.areApart(
            session.log(), new UndoFiles(session.staging().undoFolder()), output.name(), rows);
  }

  /**
   * Returns where the replay of a keyed output starts if it changes {@code first}. A state output
   * that has lost its undo is rebuilt from the start.
   */
  public long startOfRedo(Destination output, long first) {
    if (!output.isStateOutput()) {
      return first;
    }
    TransactionLog log = session.log();
    Set<Long> undoable =
        output.undoableTxids().stream().filter(log::hasUndo).collect(Collectors.toSet());
    return log.transactionsFrom(first)
            .filter(
                each ->
                    each.shareOf(output.name())
                        .filter(share -> share.delivered() && share.staged().rows() > 0)
                        .isPresent())
            .allMatch(each -> undoable.contains(each.txid()))
        ? first
        : 1;
  }

  private static boolean changes(
      Transaction transaction, AttemptOutcome.Staged staged, Destination output) {
    return transaction.refusedBy(output.name()).rows() > 0
        || transaction
            .shareOf(output.name())
            .map(
                share ->
                    !share.delivered()
                        || share.outdated()
                        || share.outdatedUnlessIn(staged.outputs()).outdated())
            .orElse(staged.outputOf(output.name()).filter(StagedOutput::changesRows).isPresent());
  }
}
