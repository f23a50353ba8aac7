package dev.txn.engine.model;

/**
 * Holds the log's running totals. They are updated with every change, so that no command has to
 * scan old transactions.
 *
 * @param lastTxid the highest txid issued; 0 before the first
 * @param oldestUnfinished every transaction below this txid is committed, skipped or retracted
 * @param lastCommitted the newest committed txid; 0 before the first commit
 * @param records the good records of all committed transactions
 * @param rejected the rejects of all committed transactions
 */
public record LogTotals(
    long lastTxid,
    long oldestUnfinished,
    long lastCommitted,
    long committed,
    long skipped,
    long retracted,
    long records,
    long rejected) {
  /** The totals of a pipeline that has planned nothing. */
  public static final LogTotals NONE = new LogTotals(0, 1, 0, 0, 0, 0, 0, 0);

  /** How many transactions are planned or prepared. */
  public long unfinished() {
    return lastTxid + 1 - oldestUnfinished;
  }

  public LogTotals withLastTxid(long txid) {
    return withTxids(txid, oldestUnfinished, lastCommitted);
  }

  public LogTotals afterCommit(Transaction transaction) {
    return withTxids(lastTxid, oldestUnfinished + 1, oldestUnfinished)
        .plusCommitted(1, transaction);
  }

  public LogTotals afterRecount(Transaction before, Transaction now) {
    return plusCommitted(-1, before).plusCommitted(1, now);
  }

  public LogTotals afterGapUpTo(long txid) {
    return withTxids(txid, txid + 1, lastCommitted);
  }

  public LogTotals afterSkip() {
    return new LogTotals(
        lastTxid,
        oldestUnfinished + 1,
        lastCommitted,
        committed,
        skipped + 1,
        retracted,
        records,
        rejected);
  }

  public LogTotals afterRetraction(Transaction transaction) {
    LogTotals rest =
        new LogTotals(
            lastTxid,
            oldestUnfinished,
            lastCommitted,
            committed,
            skipped - (transaction.status() == Status.SKIPPED ? 1 : 0),
            retracted + 1,
            records,
            rejected);
    return transaction.status() == Status.COMMITTED ? rest.plusCommitted(-1, transaction) : rest;
  }

  public LogTotals withTxids(long last, long oldest, long newestCommitted) {
    return new LogTotals(
        last, oldest, newestCommitted, committed, skipped, retracted, records, rejected);
  }

  private LogTotals plusCommitted(int sign, Transaction transaction) {
    return new LogTotals(
        lastTxid,
        oldestUnfinished,
        lastCommitted,
        committed + sign,
        skipped,
        retracted,
        records + sign * transaction.requirePrepared().input().records(),
        rejected + sign * transaction.rejected());
  }
}
