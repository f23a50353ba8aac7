package dev.txn.plugins.jdbc.window;

import dev.txn.api.source.Store;
import java.util.ArrayList;
import java.util.List;

/**
 * Keeps the row versions of all windows in the store, as layers that never change. A scan adds one
 * layer with the difference that it found, so a transaction writes about as much as it has read.
 *
 * <p>For rewinds, the engine keeps all that a transaction deletes in one record. So deleting
 * layers, and merging them, are limited in each transaction. Any thread may use this class.
 */
public final class VersionStore {
  private static final String KEY = "layers";
  private static final long MAX_TIDIED_VERSIONS = 500_000;
  private final Store store;
  private final Ledger stored;
  private final List<Layer> retired;
  private long nextId;
  private long mayMerge = MAX_TIDIED_VERSIONS;

  /** Describes a layer. It is of no more use once the floor is above its highest ordinal. */
  public record Layer(long id, long highest, int size) {}

  /** The versions that a layer adds and removes, as {@link VersionList#encode} writes them. */
  public record Difference(String added, String removed) {}

  /** The id of the next layer, and the layers that wait to be deleted. */
  public record Ledger(long nextId, List<Layer> retired) {}

  public VersionStore(Store store) {
    this.store = store;
    this.stored = store.get(KEY, Ledger.class).orElse(new Ledger(1, List.of()));
    this.nextId = stored.nextId();
    this.retired = new ArrayList<>(stored.retired());
  }

  /** Returns the new layer; none if there is no difference. */
  List<Layer> write(VersionList added, VersionList removed) {
    if (added.size() + removed.size() == 0) {
      return List.of();
    }
    Layer layer =
        new Layer(
            takeId(),
            Math.max(added.highestOrdinal(), removed.highestOrdinal()),
            added.size() + removed.size());
    store.put(keyOf(layer), new Difference(added.encode(), removed.encode()));
    return List.of(layer);
  }

  /**
   * Sums up layers from an ordinal on, and keeps only the bits of each hash that {@code mask} has.
   */
  VersionCounts read(List<Layer> layers, long floor, long mask) {
    List<Layer> needed = layers.stream().filter(layer -> layer.highest() >= floor).toList();
    VersionCounts counts = new VersionCounts(needed.stream().mapToInt(Layer::size).sum());
    for (Layer layer : needed) {
      Difference difference = store.get(keyOf(layer), Difference.class).orElseThrow();
      VersionList.decode(
          difference.added(), (ordinal, hash) -> counts.add(ordinal, hash & mask, 1));
      VersionList.decode(
          difference.removed(), (ordinal, hash) -> counts.add(ordinal, hash & mask, -1));
    }
    return counts;
  }

  /** Whether this transaction can still afford to write so many versions anew. */
  synchronized boolean mayMerge(int versions) {
    boolean may = mayMerge > 0;
    mayMerge -= versions;
    return may;
  }

  synchronized void retire(List<Layer> layers) {
    retired.addAll(layers);
  }

  /** Gives up all the layers of a window. */
  public void retire(CursorWindow window) {
    window.chunks().forEach(chunk -> retire(chunk.layers()));
  }

  /**
   * Ends the attempt. Layers are deleted only along with new rows, since the engine adds what an
   * idle run deletes to the undo of the last transaction.
   */
  public synchronized void save(boolean hasNewRows) {
    for (long deleted = 0; hasNewRows && !retired.isEmpty() && deleted < MAX_TIDIED_VERSIONS; ) {
      Layer layer = retired.remove(retired.size() - 1);
      store.delete(keyOf(layer));
      deleted += layer.size();
    }
    Ledger ledger = new Ledger(nextId, List.copyOf(retired));
    if (!ledger.equals(stored)) {
      store.put(KEY, ledger);
    }
  }

  private synchronized long takeId() {
    return nextId++;
  }

  private static String keyOf(Layer layer) {
    return "layer/" + layer.id();
  }
}
