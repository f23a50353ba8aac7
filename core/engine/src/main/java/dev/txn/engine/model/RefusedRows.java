package dev.txn.engine.model;

/**
 * Counts the rows of a transaction that one output refused.
 *
 * @param digestSum the part that these rows contribute to the digest of the staged rows
 */
public record RefusedRows(long rows, long digestSum) {
  public static final RefusedRows NONE = new RefusedRows(0, 0);
}
