package dev.txn.engine.log;

import java.util.HashMap;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Keeps changes in memory, over entries that it only reads. */
final class ScratchStorage implements Storage {
  private final Function<String, byte @Nullable []> below;
  private final Map<String, byte @Nullable []> changed = new HashMap<>();

  ScratchStorage(Function<String, byte @Nullable []> below) {
    this.below = below;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return changed.containsKey(key) ? changed.get(key) : below.apply(key);
  }

  @Override
  public void scan(String prefix, BiPredicate<String, byte[]> visitor) {
    throw new IllegalStateException("a rehearsal only looks entries up");
  }

  @Override
  public void write(Map<String, byte @Nullable []> changes, boolean sync) {
    changed.putAll(changes);
  }

  @Override
  public void close() {}
}
