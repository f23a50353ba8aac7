package dev.txn.engine.log;

import dev.txn.engine.log.storage.DatabaseFiles;
import dev.txn.engine.log.storage.RocksStorage;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.ToLongBiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the holders of dedupe keys in the log, and among the transactions of a replay. */
public final class DedupeView implements KeyHolders, AutoCloseable {
  private final TransactionLog log;
  private final boolean waitsForEarlier;
  private volatile Set<Long> replayedTxids = Set.of();

  /**
   * The keys of the replayed transactions that have been staged so far. They are on disk, since
   * they may not fit in memory.
   */
  private volatile @Nullable Storage replayedKeys;

  public DedupeView(TransactionLog log) {
    this(log, false);
  }

  private DedupeView(TransactionLog log, boolean waitsForEarlier) {
    this.log = log;
    this.waitsForEarlier = waitsForEarlier;
  }

  /** A view for the transaction loop, whose attempts run side by side and finish in order. */
  public static DedupeView inOrder(TransactionLog log) {
    return new DedupeView(log, true);
  }

  @Override
  public boolean isSettledBefore(long txid) {
    return !waitsForEarlier || txid <= log.totals().oldestUnfinished();
  }

  @Override
  public Function<List<String>, long[]> holdersFor(long txid, Instant time, Duration within) {
    DedupeKeys keys = log.dedupeKeys();
    boolean hasDecided = log.find(txid).map(Transaction::prepared).isPresent();
    Set<Long> pinned = hasDecided ? Set.of() : keys.pinned();
    Map<Long, Boolean> counts = new HashMap<>();
    // A replay checks both earlier and later transactions, since a record that it recovers may have
    // come again later.
    Function<Long, Boolean> isNear =
        other ->
            log.find(other)
                .filter(found -> other != txid && (found.isLive() || replayedTxids.contains(other)))
                .filter(
                    found ->
                        pinned.contains(other)
                            || Duration.between(found.time(), time).abs().compareTo(within) < 0)
                .isPresent();
    ToLongBiFunction<String, Long> decide =
        (hash, stored) -> {
          long then = hasDecided ? keys.holderWhenDropped(txid, hash) : 0;
          if (then != 0 && !replayedTxids.contains(then)) {
            return then;
          }
          Storage earlier = replayedKeys;
          long holder = earlier == null ? 0 : DedupeKeys.txidIn(earlier.get(hash));
          if (holder != 0 && counts.computeIfAbsent(holder, isNear)) {
            return holder;
          }
          return stored != 0
                  && !replayedTxids.contains(stored)
                  && counts.computeIfAbsent(stored, isNear)
              ? stored
              : 0;
        };
    return hashes -> {
      long[] holders = keys.holdersOf(hashes);
      Arrays.setAll(holders, i -> decide.applyAsLong(hashes.get(i), holders[i]));
      return holders;
    };
  }

  /**
   * Ignores the stored dedupe decisions among these transactions, so that replaying them gives the
   * same result as a clean run.
   */
  public void startReplayOf(Set<Long> txids) {
    close();
    replayedTxids = Set.copyOf(txids);
  }

  /**
   * Records the keys that a replayed transaction has kept, for the transactions that are replayed
   * after it.
   */
  public void addReplayedKeys(long txid, Path attemptFolder) throws IOException {
    Storage storage = replayedKeys;
    if (storage == null) {
      Path folder = attemptFolder.resolveSibling("keys-" + UUID.randomUUID());
      DatabaseFiles scratch = new DatabaseFiles(() -> folder);
      RocksStorage.create(scratch, Map.of());
      storage = RocksStorage.openForWriting(scratch);
      replayedKeys = storage;
    }
    Storage.Batch batch = storage.newBatch();
    try (Stream<String> hashes = Files.lines(AttemptFindings.keptKeysIn(attemptFolder))) {
      hashes.forEach(hash -> batch.put(hash, DedupeKeys.bytesOf(txid)));
    }
    batch.write(false);
  }

  /** Drops the replay's keys, so that the view shows only the log again. */
  @Override
  public void close() {
    Optional.ofNullable(replayedKeys).ifPresent(Storage::close);
    replayedKeys = null;
    replayedTxids = Set.of();
  }
}
