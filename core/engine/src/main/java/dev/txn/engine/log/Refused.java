package dev.txn.engine.log;

/**
 * The rows of a transaction that one output would not take.
 *
 * @param digestSum what they add to the digest of the staged rows
 */
public record Refused(long rows, long digestSum) {
  public static final Refused NONE = new Refused(0, 0);
}
