package dev.txn.engine.log;

import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The keys and values under the {@link TransactionLog}. */
public interface Storage extends AutoCloseable {
  byte @Nullable [] get(String key);

  /**
   * Applies all of {@code changes} or none; a null value deletes its key. If it throws, nobody
   * knows which, and the storage is not written to again until it is reopened.
   *
   * @param sync whether this write and all before it must be on the disk when the call returns
   */
  void write(Map<String, byte @Nullable []> changes, boolean sync);

  @Override
  void close();
}
