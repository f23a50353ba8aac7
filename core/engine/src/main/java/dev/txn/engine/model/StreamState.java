package dev.txn.engine.model;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records what the log knows of a stream, across all transactions.
 *
 * @param key the key that the source last gave
 * @param columns the key under which the log stores the stream's newest columns; null if it has not
 *     been read
 * @param lastTxid the newest transaction that was prepared with rows of the stream. It may have
 *     been skipped since. It is 0 if there is none
 * @param isGone whether the source no longer has the stream
 */
public record StreamState(
    String name,
    List<String> key,
    @Nullable String columns,
    long lastTxid,
    boolean isChanges,
    boolean isGone) {
  /** A stream that no transaction has had, but whose outputs the log must know. */
  public static StreamState unread(String name, List<String> key) {
    return new StreamState(name, key, null, 0, false, false);
  }

  public StreamState withGone(boolean gone) {
    return new StreamState(name, key, columns, lastTxid, isChanges, gone);
  }

  public StreamState withKey(List<String> other) {
    return new StreamState(name, other, columns, lastTxid, isChanges, isGone);
  }

  public StreamState withLastTxid(long txid) {
    return new StreamState(name, key, columns, txid, isChanges, isGone);
  }
}
