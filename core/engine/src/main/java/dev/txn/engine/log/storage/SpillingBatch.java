package dev.txn.engine.log.storage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.rocksdb.EnvOptions;
import org.rocksdb.IngestExternalFileOptions;
import org.rocksdb.Options;
import org.rocksdb.RocksDB;
import org.rocksdb.RocksDBException;
import org.rocksdb.SstFileWriter;
import org.rocksdb.WriteBatch;
import org.rocksdb.WriteOptions;

/**
 * Makes one atomic write of any size in bounded memory. A large batch is sorted into table files,
 * which RocksDB then ingests with a single synced entry in its manifest.
 */
final class SpillingBatch {
  private static final long MAX_BUFFERED_BYTES = 32L << 20;

  /** From here on, one table file is cheaper than the write-ahead log, the memtable and a flush. */
  private static final int ENTRIES_WORTH_A_TABLE = 50_000;

  /** The bytes of heap that one entry takes in addition to its key and value. */
  private static final int ENTRY_OVERHEAD = 64;

  private final Options options;
  private final Path spillFolder;
  private final List<Entry> buffered = new ArrayList<>();
  private final List<String> spilled = new ArrayList<>();
  private long bufferedBytes;

  @SuppressWarnings("ArrayRecordComponent") // Entries are never compared whole.
  private record Entry(byte[] key, byte @Nullable [] value) {}

  SpillingBatch(Options options, Path spillFolder) {
    this.options = options;
    this.spillFolder = spillFolder;
  }

  void put(String key, byte @Nullable [] value) throws IOException, RocksDBException {
    if (bufferedBytes > MAX_BUFFERED_BYTES) {
      spill();
    }
    buffered.add(new Entry(key.getBytes(UTF_8), value));
    bufferedBytes += ENTRY_OVERHEAD + key.length() + (value == null ? 0 : value.length);
  }

  void applyTo(RocksDB database, boolean sync) throws IOException, RocksDBException {
    if (!spilled.isEmpty() || buffered.size() >= ENTRIES_WORTH_A_TABLE) {
      spill();
      // Sync earlier unsynced writes first, so that a crash cannot lose them and keep this write.
      database.syncWal();
      try (IngestExternalFileOptions how = new IngestExternalFileOptions().setMoveFiles(true);
          NativePath folder = new NativePath(spillFolder)) {
        database.ingestExternalFile(
            spilled.stream().map(name -> folder.text() + "/" + name).toList(), how);
      }
      return;
    }
    try (WriteBatch batch = new WriteBatch();
        WriteOptions how = new WriteOptions().setSync(sync)) {
      for (Entry entry : buffered) {
        if (entry.value() == null) {
          batch.delete(entry.key());
        } else {
          batch.put(entry.key(), entry.value());
        }
      }
      database.write(how, batch);
    }
  }

  private void spill() throws IOException, RocksDBException {
    // The sort is stable, so among equal keys the last entry is the newest, and wins.
    buffered.sort((left, right) -> Arrays.compareUnsigned(left.key(), right.key()));
    String name = UUID.randomUUID() + ".sst";
    try (EnvOptions environment = new EnvOptions();
        NativePath folder = new NativePath(Files.createDirectories(spillFolder));
        SstFileWriter table = new SstFileWriter(environment, options)) {
      table.open(folder.text() + "/" + name);
      for (int i = 0; i < buffered.size(); i++) {
        Entry entry = buffered.get(i);
        boolean counts =
            i + 1 == buffered.size() || !Arrays.equals(entry.key(), buffered.get(i + 1).key());
        if (counts && entry.value() == null) {
          table.delete(entry.key());
        } else if (counts) {
          table.put(entry.key(), entry.value());
        }
      }
      table.finish();
    }
    spilled.add(name);
    buffered.clear();
    bufferedBytes = 0;
  }
}
