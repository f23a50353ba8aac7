package dev.txn.engine.model;

/**
 * The rows of a transaction that one output would not take.
 *
 * @param digestSum what they add to the digest of the staged rows
 */
public record RefusedRows(long rows, long digestSum) {
  public static final RefusedRows NONE = new RefusedRows(0, 0);
}
