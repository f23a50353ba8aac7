package dev.txn.engine.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.support.json.Json;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.BiPredicate;

/**
 * A storage that loses what was not synced, and whose failed writes may or may not have happened.
 */
final class Disk implements Storage {
  private static final String PREPARED = "\"status\":\"prepared\"";

  private final Set<String> writtenByThisProcess = new HashSet<>();
  private final Chance chance;
  private final PlantedBug bug;
  private final SortedMap<String, byte[]> durable = new TreeMap<>();
  private final Map<String, byte[]> unsynced = new HashMap<>();

  Disk(Chance chance, PlantedBug bug) {
    this.chance = chance;
    this.bug = bug;
    durable.putAll(
        TransactionLog.initialEntries(
            new StateIdentity(chance.id(), "simulated", "numbers", Instant.EPOCH)));
  }

  /** The log as the next process would find it. */
  TransactionLog survivingLog() {
    return new TransactionLog(
        new Storage() {
          @Override
          public byte[] get(String key) {
            return durable.get(key);
          }

          @Override
          public void scan(String prefix, BiPredicate<String, byte[]> visitor) {
            scanIn(durable, prefix, visitor);
          }

          @Override
          public void write(Map<String, byte[]> changes, boolean sync) {
            throw new AssertionError("a check writes to the log");
          }

          @Override
          public void close() {}
        });
  }

  Map<String, byte[]> backup() {
    return new TreeMap<>(durable);
  }

  void restore(Map<String, byte[]> backup) {
    unsynced.clear();
    durable.clear();
    durable.putAll(backup);
  }

  @Override
  public void scan(String prefix, BiPredicate<String, byte[]> visitor) {
    Map<String, byte[]> all = new TreeMap<>(durable.subMap(prefix, prefix + Character.MAX_VALUE));
    all.putAll(unsynced);
    scanIn(all, prefix, visitor);
  }

  private static void scanIn(
      Map<String, byte[]> sorted, String prefix, BiPredicate<String, byte[]> visitor) {
    for (Map.Entry<String, byte[]> entry : sorted.entrySet()) {
      if (entry.getValue() != null
          && entry.getKey().startsWith(prefix)
          && !visitor.test(entry.getKey(), entry.getValue())) {
        return;
      }
    }
  }

  void restart() {
    if (chance.random.nextBoolean()) {
      sync();
    }
    unsynced.clear();
  }

  @Override
  public byte[] get(String key) {
    byte[] value = unsynced.containsKey(key) ? unsynced.get(key) : durable.get(key);
    return bug == PlantedBug.RECOVERY_PROCESSES_A_PREPARED_TRANSACTION_AGAIN
            && isPrepared(value)
            && !writtenByThisProcess.contains(key)
        ? new String(value, UTF_8).replace(PREPARED, "\"status\":\"planned\"").getBytes(UTF_8)
        : value;
  }

  @Override
  public void write(Map<String, byte[]> changes, boolean sync) {
    // Some of these writes are too rare for a crash to be sure of meeting them.
    if (!sync
        && changes.keySet().stream()
            .anyMatch(key -> key.startsWith("txn/") || key.equals("outputs"))) {
      throw new AssertionError("more than tidying is left unsynced: " + changes.keySet());
    }
    chance.step("before a log write");
    changes.forEach((key, value) -> unsynced.put(key, withBug(key, value)));
    if (bug == PlantedBug.A_REWIND_FORGETS_THE_STORE && changes.containsKey("intent")) {
      unsynced.keySet().removeIf(key -> key.startsWith("store/"));
    }
    writtenByThisProcess.addAll(changes.keySet());
    chance.step("before a log sync");
    if (chance.strikes("log write fails")) {
      throw new TxnException(Fault.PERMANENT, "the disk failed");
    } else if (sync
        && !(bug == PlantedBug.PREPARE_IS_NOT_SYNCED
            && changes.values().stream().anyMatch(Disk::isPrepared))
        && !(bug == PlantedBug.AN_INTENT_IS_NOT_SYNCED && changes.containsKey("intent"))) {
      sync();
    }
    chance.step("after a log write");
  }

  @Override
  public void close() {
    writtenByThisProcess.clear();
  }

  private byte[] withBug(String key, byte[] value) {
    return value == null
        ? null
        : switch (bug) {
          case A_NEW_STREAM_IS_NOT_STORED -> key.startsWith("stream/") ? null : value;
          case A_COMPLETE_BATCH_IS_STORED_AS_A_PART ->
              replace(
                  value,
                  "\"extent\":" + Json.text(Effect.Extent.ALL),
                  "\"extent\":" + Json.text(Effect.Extent.PART));
          case A_DELETE_IS_STORED_AS_A_MERGE ->
              replace(value, "\"has_ops\":true", "\"has_ops\":false");
          default -> value;
        };
  }

  private static byte[] replace(byte[] value, String text, String other) {
    return new String(value, UTF_8).replace(text, other).getBytes(UTF_8);
  }

  private void sync() {
    durable.putAll(unsynced);
    durable.values().removeIf(Objects::isNull);
    unsynced.clear();
  }

  private static boolean isPrepared(byte[] value) {
    return value != null && new String(value, UTF_8).contains(PREPARED);
  }
}
