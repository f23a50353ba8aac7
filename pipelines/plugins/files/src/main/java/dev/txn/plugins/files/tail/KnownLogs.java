package dev.txn.plugins.files.tail;

import dev.txn.api.source.Store;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * Keeps the known logs in the coordinator's store. There is an index and an entry for each log, so
 * that a transaction writes only the entries that it changes.
 */
final class KnownLogs {
  private static final String INDEX = "logs";
  private static final String BEFORE = "logs-before";
  private static final int MAX_GONE_LOGS = 1000;

  private final Store store;
  private final Map<Long, KnownLog> logs = new TreeMap<>();
  private final boolean isFirstScan;
  private long nextId;

  /** The ids in use. */
  public record Index(long nextId, List<Long> ids) {}

  /**
   * The logs that the newest transaction has advanced, as they were before it, and the ids of those
   * that it began.
   */
  public record Before(long txid, List<KnownLog> advanced, List<Long> begun) {}

  KnownLogs(Store store) {
    this.store = store;
    Optional<Index> index = store.get(INDEX, Index.class);
    isFirstScan = index.isEmpty();
    nextId = index.map(Index::nextId).orElse(1L);
    for (long id : index.map(Index::ids).orElse(List.of())) {
      logs.put(id, store.get(key(id), KnownLog.class).orElseThrow());
    }
    if (isFirstScan) {
      writeIndex();
    }
  }

  boolean isFirstScan() {
    return isFirstScan;
  }

  List<KnownLog> all() {
    return List.copyOf(logs.values());
  }

  long newId() {
    return nextId++;
  }

  /** Stores the logs that have changed. */
  void putAll(Collection<KnownLog> today) {
    boolean indexChanged = false;
    for (KnownLog log : today) {
      KnownLog before = logs.put(log.id(), log);
      indexChanged |= before == null;
      if (!log.equals(before)) {
        store.put(key(log.id()), log);
      }
    }
    if (indexChanged) {
      List<Long> gone =
          logs.values().stream()
              .filter(log -> log.phase() == KnownLog.Phase.GONE)
              .map(KnownLog::id)
              .toList();
      for (long id : gone.subList(0, Math.max(0, gone.size() - MAX_GONE_LOGS))) {
        logs.remove(id);
        store.delete(key(id));
      }
      writeIndex();
    }
  }

  /** Stores what {@link #setBack} needs, before a transaction advances these logs. */
  void saveBefore(long txid, List<KnownLog> next) {
    List<Long> ids = next.stream().map(KnownLog::id).distinct().toList();
    store.put(
        BEFORE,
        new Before(
            txid,
            ids.stream().map(logs::get).filter(Objects::nonNull).toList(),
            ids.stream().filter(id -> !logs.containsKey(id)).toList()));
  }

  /**
   * Sets some logs back to where they were before {@code txid}. Returns false unless that is the
   * newest transaction.
   */
  boolean setBack(long txid, Predicate<KnownLog> isChosen) {
    Before before = store.get(BEFORE, Before.class).orElse(null);
    if (before == null || before.txid() != txid) {
      return false;
    }
    putAll(before.advanced().stream().filter(isChosen).toList());
    for (long id : before.begun()) {
      KnownLog log = logs.get(id);
      if (log != null && isChosen.test(log)) {
        logs.remove(id);
        store.delete(key(id));
      }
    }
    writeIndex();
    return true;
  }

  private void writeIndex() {
    store.put(INDEX, new Index(nextId, List.copyOf(logs.keySet())));
  }

  private static String key(long id) {
    return "log/" + id;
  }
}
