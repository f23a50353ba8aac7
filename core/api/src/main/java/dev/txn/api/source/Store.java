package dev.txn.api.source;

import java.util.List;
import java.util.Optional;

/**
 * A coordinator's persistent key-value store. Reads see earlier writes at once. Writes become
 * durable together, when the {@link Coordinator} method that made them returns, and are dropped if
 * it throws. A rewind undoes every write since the first retracted transaction was planned.
 */
public interface Store {
  /** The value under {@code key}, if there is one. */
  <T extends Record> Optional<T> get(String key, Class<T> type);

  /** Sets {@code key} to a record of plain data, which is kept as JSON. */
  void put(String key, Record value);

  /** Removes {@code key}, if it is there. */
  void delete(String key);

  /** The keys that start with {@code prefix}, in order. */
  default List<String> keys(String prefix) {
    throw new UnsupportedOperationException("this store cannot list its keys");
  }
}
