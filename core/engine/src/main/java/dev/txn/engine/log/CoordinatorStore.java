package dev.txn.engine.log;

import dev.txn.api.source.Store;
import dev.txn.engine.support.Json;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The coordinator's {@link Store}. Writes wait here until the log takes them along with its own.
 */
public final class CoordinatorStore implements Store {
  private final Storage storage;
  private final Map<String, byte @Nullable []> pending = new HashMap<>();

  /** The values that a set of writes replaced, by key; null where there was none. */
  record Undo(Map<String, byte @Nullable []> before) {}

  CoordinatorStore(Storage storage) {
    this.storage = storage;
  }

  @Override
  public <T extends Record> Optional<T> get(String key, Class<T> type) {
    String stored = Keys.store(key);
    byte[] value = pending.containsKey(stored) ? pending.get(stored) : storage.get(stored);
    return value == null ? Optional.empty() : Optional.of(Json.read(value, type));
  }

  @Override
  public void put(String key, Record value) {
    pending.put(Keys.store(key), Json.bytes(value));
  }

  @Override
  public void delete(String key) {
    pending.put(Keys.store(key), null);
  }

  /** Drops the waiting writes. */
  public void abandon() {
    pending.clear();
  }

  Map<String, byte @Nullable []> take() {
    Map<String, byte @Nullable []> taken = new HashMap<>(pending);
    pending.clear();
    return taken;
  }

  Undo undoOfPending() {
    Map<String, byte @Nullable []> before = new HashMap<>();
    pending.keySet().forEach(key -> before.put(key, storage.get(key)));
    return new Undo(before);
  }
}
