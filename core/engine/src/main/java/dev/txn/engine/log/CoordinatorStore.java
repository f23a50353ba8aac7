package dev.txn.engine.log;

import dev.txn.api.source.Store;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.support.json.Json;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Implements the coordinator's {@link Store} on the log's storage. Writes are buffered until the
 * log adds them to one of its own atomic writes.
 */
public final class CoordinatorStore implements Store {
  private final Storage storage;
  private final Map<String, byte @Nullable []> pending = new HashMap<>();

  /**
   * The before-images of all keys written between the plan of one transaction and the plan of the
   * next. A null value means that the key was absent.
   */
  record Undo(Map<String, byte @Nullable []> before) {}

  CoordinatorStore(Storage storage) {
    this.storage = storage;
  }

  @Override
  public synchronized <T extends Record> Optional<T> get(String key, Class<T> type) {
    String stored = LogKeys.store(key);
    byte[] value = pending.containsKey(stored) ? pending.get(stored) : storage.get(stored);
    return value == null ? Optional.empty() : Optional.of(Json.read(value, type));
  }

  @Override
  public synchronized void put(String key, Record value) {
    pending.put(LogKeys.store(key), Json.bytes(value));
  }

  @Override
  public synchronized void delete(String key) {
    pending.put(LogKeys.store(key), null);
  }

  @Override
  public synchronized List<String> keys(String prefix) {
    String start = LogKeys.store(prefix);
    SortedSet<String> found = new TreeSet<>();
    storage.scan(start, (key, value) -> found.add(key));
    pending.forEach(
        (key, value) -> {
          if (value == null) {
            found.remove(key);
          } else if (key.startsWith(start)) {
            found.add(key);
          }
        });
    return found.stream().map(key -> prefix + key.substring(start.length())).toList();
  }

  /** Discards the buffered writes. */
  public void discardPendingWrites() {
    pending.clear();
  }

  /** The buffered writes, by the log's own keys. */
  synchronized Map<String, byte @Nullable []> pendingWrites() {
    return new HashMap<>(pending);
  }

  void addPendingWrites(Map<String, byte @Nullable []> writes) {
    pending.putAll(writes);
  }

  boolean hasPendingWrites() {
    return !pending.isEmpty();
  }

  /**
   * Moves the buffered writes into the batch. Unless {@code soFar} is null, also adds their
   * before-images to the undo record of {@code txid}.
   */
  LogBatch drainInto(LogBatch batch, long txid, @Nullable Undo soFar) {
    if (soFar != null) {
      Map<String, byte @Nullable []> before = new HashMap<>(soFar.before());
      pending.keySet().stream()
          .filter(key -> !before.containsKey(key))
          .forEach(key -> before.put(key, storage.get(key)));
      batch.put(LogKeys.storeUndo(txid), new Undo(before));
    }
    pending.forEach(batch::putBytes);
    pending.clear();
    return batch;
  }
}
