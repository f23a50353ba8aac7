package dev.txn.engine.model;

import java.util.List;

/**
 * Records what the log knows of a stream, across all transactions.
 *
 * @param key the key that the source last gave
 * @param columns the key under which the log stores the stream's newest columns
 * @param lastTxid the newest transaction that was prepared with rows of the stream. It may have
 *     been skipped or retracted since
 * @param isGone whether the source no longer has the stream
 */
public record StreamState(
    String name,
    List<String> key,
    String columns,
    long lastTxid,
    boolean isChanges,
    boolean isGone) {
  public StreamState withGone(boolean gone) {
    return new StreamState(name, key, columns, lastTxid, isChanges, gone);
  }

  public StreamState withKey(List<String> other) {
    return new StreamState(name, other, columns, lastTxid, isChanges, isGone);
  }
}
