package dev.txn.engine.repair;

import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import java.util.Optional;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.support.Txids;
import java.util.List;
import java.util.Set;
import dev.txn.engine.model.Transaction;
import java.time.Instant;
import dev.txn.engine.model.Status;

/**
 * The transactions that a restored log counts as merged into a keyed table, and that a rewind after
 * the backup may have taken out. Such a table cannot be read back, so only its undo tells: expiry
 * takes that from the oldest on, and a rewind from the newest.
 *
 * @param isCertain whether an older transaction still has its undo
 */
record RewoundRows(String output, List<Long> txids, boolean isCertain) {
  static Optional<RewoundRows> find(
      TransactionLog log, String storedName, Destination output, RunContext context) {
    if (!output.isKeyed() || output.isStateOutput()) {
      return Optional.empty();
    }
    Set<Long> undoable = context.retrier().get(output::undoableTxids);
    List<Long> merged =
        log.transactionsFrom(log.oldestWithUndo().map(Transaction::txid).orElse(Long.MAX_VALUE))
            .filter(each -> each.status() == Status.COMMITTED)
            .filter(
                each ->
                    each.shareOf(storedName)
                        .filter(share -> share.delivered() && share.staged().changesRows())
                        .isPresent())
            .map(Transaction::txid)
            .toList();
    long lastThere = merged.stream().filter(undoable::contains).reduce(0L, Math::max);
    List<Long> gone = merged.stream().filter(txid -> txid > lastThere).toList();
    return gone.isEmpty()
        ? Optional.empty()
        : Optional.of(new RewoundRows(output.name(), gone, lastThere > 0));
  }

  MissedWork asMissedWork(Instant now) {
    long last = txids.get(txids.size() - 1);
    String subject = "output \"" + output + "\" ";
    return isCertain
        ? MissedWork.unreported(
            output,
            last,
            now,
            subject + "lacks " + Txids.describe(txids) + ", after a rewind since the backup",
            "txn replay --txid " + txids.get(0) + ".. delivers those rows")
        : MissedWork.unreported(
                output,
                last,
                now,
                subject
                    + "has no undo of "
                    + Txids.describe(txids)
                    + ", and lacks those rows if a rewind came after the backup",
                "in that case, txn reset loads all anew")
            .needingAllRows();
  }
}
