package dev.txn.engine.log;

/**
 * The log in a few numbers, kept with every change so that nothing has to count old transactions.
 *
 * @param lastTxid the highest txid issued; 0 before the first
 * @param oldestUnfinished every transaction below it is committed or skipped
 * @param lastCommitted 0 before the first
 * @param records in all committed transactions, as is {@code rejected}
 */
public record Progress(
    long lastTxid,
    long oldestUnfinished,
    long lastCommitted,
    long committed,
    long skipped,
    long records,
    long rejected) {
  /** The progress of a pipeline that has planned nothing. */
  public static final Progress NONE = new Progress(0, 1, 0, 0, 0, 0, 0);

  /** How many transactions are planned or prepared. */
  public long unfinished() {
    return lastTxid + 1 - oldestUnfinished;
  }

  Progress withLastTxid(long txid) {
    return new Progress(
        txid, oldestUnfinished, lastCommitted, committed, skipped, records, rejected);
  }

  Progress afterCommit(BatchInput input) {
    return new Progress(
        lastTxid,
        oldestUnfinished + 1,
        oldestUnfinished,
        committed + 1,
        skipped,
        records + input.records(),
        rejected + input.rejected());
  }

  Progress recounted(BatchInput before, BatchInput now) {
    return new Progress(
        lastTxid,
        oldestUnfinished,
        lastCommitted,
        committed,
        skipped,
        records - before.records() + now.records(),
        rejected - before.rejected() + now.rejected());
  }

  Progress goingOnAbove(long txid) {
    return new Progress(txid, txid + 1, lastCommitted, committed, skipped, records, rejected);
  }

  Progress afterSkip() {
    return new Progress(
        lastTxid, oldestUnfinished + 1, lastCommitted, committed, skipped + 1, records, rejected);
  }
}
