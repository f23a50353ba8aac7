package dev.txn.engine.log.storage;

import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiPredicate;
import org.jspecify.annotations.Nullable;

/** Keeps all writes in memory, optionally on top of another storage that it only reads. */
public final class InMemoryStorage implements Storage {
  private final @Nullable Storage base;
  private final Map<String, byte @Nullable []> changed = new HashMap<>();

  public InMemoryStorage(Storage below) {
    this.base = below;
  }

  public InMemoryStorage(Map<String, byte @Nullable []> entries) {
    this.base = null;
    changed.putAll(entries);
  }

  @Override
  public byte @Nullable [] get(String key) {
    return base == null || changed.containsKey(key) ? changed.get(key) : base.get(key);
  }

  @Override
  public void scan(String prefix, BiPredicate<String, byte[]> visitor) {
    Map<String, byte @Nullable []> entries = new TreeMap<>();
    if (base != null) {
      base.scan(
          prefix,
          (key, value) -> {
            entries.put(key, value);
            return true;
          });
    }
    entries.putAll(changed);
    for (Map.Entry<String, byte @Nullable []> entry : entries.entrySet()) {
      byte[] value = entry.getValue();
      if (value != null
          && entry.getKey().startsWith(prefix)
          && !visitor.test(entry.getKey(), value)) {
        return;
      }
    }
  }

  @Override
  public void write(Map<String, byte @Nullable []> changes, boolean sync) {
    changed.putAll(changes);
  }

  @Override
  public void close() {}
}
