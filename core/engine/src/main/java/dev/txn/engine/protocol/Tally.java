package dev.txn.engine.protocol;

import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;

/** The transactions that one loop has finished. The log's totals move with repairs too. */
public record Tally(long committed, long skipped, long records, long rejected) {
  static final Tally NONE = new Tally(0, 0, 0, 0);

  long finished() {
    return committed + skipped;
  }

  Tally with(Transaction finished) {
    return finished.status() == Status.COMMITTED
        ? new Tally(
            committed + 1,
            skipped,
            records + finished.requirePrepared().input().records(),
            rejected + finished.rejected())
        : new Tally(committed, skipped + 1, records, rejected);
  }
}
