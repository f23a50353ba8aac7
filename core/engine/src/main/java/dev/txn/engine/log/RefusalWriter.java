package dev.txn.engine.log;

import dev.txn.engine.model.RefusedRows;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import java.util.stream.LongStream;

/**
 * Collects the rows of a transaction that an output refuses, and stores them in place of the rows
 * that the output refused earlier.
 */
public final class RefusalWriter {
  private final TransactionLog log;
  private final long txid;
  private final String output;
  private final LogBatch change;
  private RefusedRows refused = RefusedRows.NONE;

  public RefusalWriter(TransactionLog log, long txid, String output) {
    this.log = log;
    this.txid = txid;
    this.output = output;
    this.change = new LogBatch(log);
  }

  public void add(Reject reject, long digest) {
    change.put(LogKeys.refusal(txid, output, refused.rows()), reject);
    refused = new RefusedRows(refused.rows() + 1, refused.digestSum() + digest);
  }

  public long count() {
    return refused.rows();
  }

  public void write() {
    Transaction transaction = log.get(txid);
    RefusedRows before = transaction.refusedBy(output);
    if (!before.equals(refused)) {
      LongStream.range(refused.rows(), before.rows())
          .forEach(index -> change.delete(LogKeys.refusal(txid, output, index)));
      Transaction after = transaction.withRefused(output, refused);
      if (transaction.status() == Status.COMMITTED) {
        change.totals(log.totals().afterRecount(transaction, after));
      }
      change.put(after).write();
    }
  }
}
