package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.support.Failures;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Which transactions a replay reads, and under which columns and digest. */
record ReplayScope(Pipeline pipeline, Host host, Selection selection, boolean acceptChanged) {
  /**
   * Today's declared columns, but the guesses as they then stood: a later one would change every
   * row.
   */
  List<Column> columnsOf(Transaction transaction, TransactionLog log) {
    Prepared prepared = transaction.prepared();
    return pipeline
        .source()
        .columns()
        .inUse(prepared == null ? log.learnedColumns() : log.columns(prepared.columns()));
  }

  Transaction asAsked(Transaction transaction) {
    return acceptChanged ? transaction.asIfUnread() : transaction;
  }

  /**
   * A range passes over what cannot be replayed. A transaction that is named is refused instead.
   */
  List<Transaction> replayable(TransactionLog log) {
    List<Transaction> chosen = new ArrayList<>();
    for (Selection.Chosen each : selection.in(log)) {
      Optional<TxnException> obstacle = obstacle(each.transaction());
      if (obstacle.isEmpty()) {
        chosen.add(each.transaction());
      } else if (each.named()) {
        throw Failures.at("cannot replay transaction " + each.transaction().txid(), obstacle.get());
      } else {
        host.conditionsFor(pipeline)
            .warn(
                "transaction "
                    + each.transaction().txid()
                    + " is left out: "
                    + obstacle.get().getMessage());
      }
    }
    if (chosen.isEmpty()) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "no transaction that can be replayed is chosen",
          "txn inspect --all lists them");
    }
    return chosen;
  }

  private Optional<TxnException> obstacle(Transaction transaction) {
    if (transaction.status() == Status.PLANNED) {
      return Optional.of(
          new TxnException(Fault.WRONG_USAGE, "it is not finished", "txn run finishes it"));
    } else if (transaction.prepared() == null && pipeline.source().emitter().isOpaque()) {
      return Optional.of(
          new TxnException(Fault.SOURCE_CHANGED, "it was skipped before anyone knew what it held"));
    } else if (transaction.prepared() == null && !acceptChanged) {
      return Optional.of(
          new TxnException(
              Fault.SOURCE_CHANGED,
              "it was skipped before its input was read, so no digest can prove what that was",
              "to take the source as it now is, add --accept-changed"));
    }
    return Optional.empty();
  }
}
