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
 * The coordinator's {@link Store}. Writes wait here until the log takes them along with its own.
 */
public final class CoordinatorStore implements Store {
  private final Storage storage;
  private final Map<String, byte @Nullable []> pending = new HashMap<>();

  /**
   * What the store held when a transaction was planned, under each key written until the next was;
   * null for nothing.
   */
  record Undo(Map<String, byte @Nullable []> before) {}

  CoordinatorStore(Storage storage) {
    this.storage = storage;
  }

  @Override
  public <T extends Record> Optional<T> get(String key, Class<T> type) {
    String stored = LogKeys.store(key);
    byte[] value = pending.containsKey(stored) ? pending.get(stored) : storage.get(stored);
    return value == null ? Optional.empty() : Optional.of(Json.read(value, type));
  }

  @Override
  public void put(String key, Record value) {
    pending.put(LogKeys.store(key), Json.bytes(value));
  }

  @Override
  public void delete(String key) {
    pending.put(LogKeys.store(key), null);
  }

  @Override
  public List<String> keys(String prefix) {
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

  /** Drops the waiting writes. */
  public void abandon() {
    pending.clear();
  }

  boolean hasWaitingWrites() {
    return !pending.isEmpty();
  }

  /**
   * Hands the waiting writes over, and adds what they overwrite to {@code txid}'s undo, unless that
   * is null.
   */
  LogBatch moveInto(LogBatch change, long txid, @Nullable Undo soFar) {
    if (soFar != null) {
      Map<String, byte @Nullable []> before = new HashMap<>(soFar.before());
      pending.keySet().stream()
          .filter(key -> !before.containsKey(key))
          .forEach(key -> before.put(key, storage.get(key)));
      change.put(LogKeys.storeUndo(txid), new Undo(before));
    }
    pending.forEach(change::putBytes);
    pending.clear();
    return change;
  }
}
