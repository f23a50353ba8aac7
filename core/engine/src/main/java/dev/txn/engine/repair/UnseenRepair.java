package dev.txn.engine.repair;

import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MarkOrigin;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.support.Txids;
import java.time.Instant;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * A repair that came after the backup of a restored log, as one output's mark shows it. The rows of
 * a keyed table cannot be compared with the log, so only its undo tells what has happened: expiry
 * takes that from the oldest transaction on, and a rewind from the newest.
 *
 * @param firstTxid the output may differ until a rewind has taken out even this transaction
 * @param rewound the transactions that a rewind has certainly taken out; empty if none is known
 */
record UnseenRepair(String output, boolean isKeyed, long firstTxid, List<Long> rewound) {
  static Optional<UnseenRepair> find(
      TransactionLog log, String storedName, Destination output, Mark shown, RunContext context) {
    if (!MarkOrigin.isOutside(log.revision(), shown)) {
      return Optional.empty();
    }
    LongSummaryStatistics txids = deliveredIn(log).mapToLong(Transaction::txid).summaryStatistics();
    if (txids.getCount() == 0) {
      return Optional.empty();
    }
    long first = txids.getMin();
    if (!output.isKeyed()) {
      return Optional.of(new UnseenRepair(output.name(), false, first, List.of()))
          .filter(repair -> context.retrier().get(output::canReplace));
    }
    Set<Long> undoable = context.retrier().get(output::undoableTxids);
    List<Long> merged =
        deliveredIn(log)
            .filter(
                each ->
                    UndoPlanner.shareWithRows(each, storedName)
                        .filter(OutputShare::delivered)
                        .isPresent())
            .map(Transaction::txid)
            .toList();
    long lastThere = merged.stream().filter(undoable::contains).reduce(0L, Math::max);
    // A mark below the log's txids is of a reset, after which they mean other transactions.
    boolean isKnown = lastThere > 0 && shown.highestTxid() >= txids.getMax();
    return Optional.of(
        new UnseenRepair(
            output.name(),
            true,
            first,
            merged.stream().filter(txid -> isKnown && txid > lastThere).toList()));
  }

  /** The committed transactions, and the skipped ones that have reached an output. */
  private static Stream<Transaction> deliveredIn(TransactionLog log) {
    return log.transactionsFrom(1)
        .filter(
            each ->
                each.status() == Status.COMMITTED
                    || (each.status() == Status.SKIPPED && each.isLive()));
  }

  MissedWork asMissedWork(Instant now) {
    String subject = "output \"" + output + "\" ";
    return rewound.isEmpty()
        ? MissedWork.unreported(
                output,
                firstTxid,
                now,
                subject + "may differ from the state, since a repair came after the backup",
                isKeyed
                    ? "if that was a replay or an erasure, repeat it. After a rewind or a reset,"
                        + " txn reset loads all anew"
                    : "txn verify shows whether it does, and txn replay --txid 1.. puts it right."
                        + " This report stays even then")
            .needingAllRows()
        : MissedWork.unreported(
                output,
                rewound.get(0),
                now,
                subject + "lacks " + Txids.describe(rewound) + ", after a rewind since the backup",
                "txn replay --txid " + rewound.get(0) + ".. delivers those rows")
            .alsoLacking(rewound.subList(1, rewound.size()));
  }
}
