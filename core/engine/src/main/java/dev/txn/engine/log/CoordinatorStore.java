package dev.txn.engine.log;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.Store;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Path;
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
  private static final long MAX_BYTES_IN_MEMORY = 16L << 20;
  private final Storage storage;
  private final @Nullable Path spillFile;
  private final Map<String, PendingValue> pending = new HashMap<>();
  private long bytesPut;

  /** The value of a buffered write, which may lie in a file. */
  public interface PendingValue {
    /** Returns null for a deletion. */
    byte @Nullable [] read();
  }

  /**
   * The before-images of all keys written between the plan of one transaction and the plan of the
   * next. A null value means that the key was absent.
   */
  record Undo(Map<String, byte @Nullable []> before) {}

  CoordinatorStore(Storage storage) {
    this(storage, null);
  }

  /** Buffers large writes in {@code spillFile}, which must last until the log has taken them. */
  CoordinatorStore(Storage storage, @Nullable Path spillFile) {
    this.storage = storage;
    this.spillFile = spillFile;
  }

  @Override
  public synchronized <T extends Record> Optional<T> get(String key, Class<T> type) {
    String stored = LogKeys.store(key);
    PendingValue written = pending.get(stored);
    byte[] value = written != null ? written.read() : storage.get(stored);
    return value == null ? Optional.empty() : Optional.of(Json.read(value, type));
  }

  @Override
  public synchronized void put(String key, Record value) {
    byte[] bytes = Json.bytes(value);
    bytesPut += bytes.length;
    pending.put(
        LogKeys.store(key),
        spillFile != null && bytesPut > MAX_BYTES_IN_MEMORY
            ? spill(bytes, spillFile)
            : () -> bytes);
  }

  @Override
  public synchronized void delete(String key) {
    pending.put(LogKeys.store(key), () -> null);
  }

  @Override
  public synchronized List<String> keys(String prefix) {
    String start = LogKeys.store(prefix);
    SortedSet<String> found = new TreeSet<>();
    storage.scan(start, (key, value) -> found.add(key));
    pending.forEach(
        (key, value) -> {
          if (value.read() == null) {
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
  synchronized Map<String, PendingValue> pendingWrites() {
    return new HashMap<>(pending);
  }

  void addPendingWrites(Map<String, PendingValue> writes) {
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
    pending.forEach((key, value) -> batch.putBytes(key, value.read()));
    pending.clear();
    return batch;
  }

  private static PendingValue spill(byte[] value, Path file) {
    int length = value.length;
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      long start = out.length();
      out.seek(start);
      out.write(value);
      return () -> readSpilled(file, start, length);
    } catch (IOException e) {
      throw TxnException.of(Fault.PASSING, "cannot write " + file, e);
    }
  }

  private static byte[] readSpilled(Path file, long start, int length) {
    try (RandomAccessFile in = new RandomAccessFile(file.toFile(), "r")) {
      byte[] value = new byte[length];
      in.seek(start);
      in.readFully(value);
      return value;
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read " + file, e);
    }
  }
}
