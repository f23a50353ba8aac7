package dev.txn.engine.log;

import dev.txn.engine.log.storage.DatabaseFiles;
import dev.txn.engine.log.storage.RocksStorage;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Tells attempts which dedupe keys other transactions have. A worker's thread may ask. */
public final class DedupeView implements AutoCloseable {
  private final TransactionLog log;
  private volatile Set<Long> decidedAnew = Set.of();

  /** The keys of those of them that have been staged. There may be too many for memory. */
  private volatile @Nullable Storage staged;

  public DedupeView(TransactionLog log) {
    this.log = log;
  }

  public static DedupeView none() {
    return new DedupeView(
        TransactionLog.scratch(new StateIdentity(new UUID(0, 0), "", "", Instant.EPOCH)));
  }

  /** For each key of a transaction, another that makes it a duplicate; or 0. */
  public ToLongFunction<String> holdersFor(long txid, Instant time, Duration within) {
    DedupeKeys keys = log.dedupeKeys();
    boolean hasDecided = log.find(txid).map(Transaction::prepared).isPresent();
    Map<Long, Boolean> counts = new HashMap<>();
    // A replay looks both ways, since a record that it recovers may have come again later.
    Function<Long, Boolean> isNear =
        other ->
            log.find(other)
                .filter(found -> other != txid && (found.isLive() || decidedAnew.contains(other)))
                .filter(found -> Duration.between(found.time(), time).abs().compareTo(within) < 0)
                .isPresent();
    return hash -> {
      long then = hasDecided ? keys.reasonToDrop(txid, hash) : 0;
      if (then != 0 && !decidedAnew.contains(then)) {
        return then;
      }
      Storage earlier = staged;
      long holder = earlier == null ? 0 : DedupeKeys.txidIn(earlier.get(hash));
      if (holder != 0 && counts.computeIfAbsent(holder, isNear)) {
        return holder;
      }
      holder = keys.holderOf(hash);
      return holder != 0 && !decidedAnew.contains(holder) && counts.computeIfAbsent(holder, isNear)
          ? holder
          : 0;
    };
  }

  /**
   * Sets aside what these transactions have decided among themselves, so that a replay ends as a
   * clean run would.
   */
  public void decideAnew(Set<Long> txids) {
    close();
    decidedAnew = Set.copyOf(txids);
  }

  /** Takes note of the keys of one of them, for those after it. */
  public void add(long txid, Path attemptFolder) throws IOException {
    Storage storage = staged;
    if (storage == null) {
      Path folder = attemptFolder.resolveSibling("keys-" + UUID.randomUUID());
      DatabaseFiles scratch = new DatabaseFiles(() -> folder);
      RocksStorage.create(scratch, Map.of());
      storage = RocksStorage.openForWriting(scratch);
      staged = storage;
    }
    Storage.Batch batch = storage.newBatch();
    try (Stream<String> hashes = Files.lines(AttemptFindings.keptKeysIn(attemptFolder))) {
      hashes.forEach(hash -> batch.put(hash, DedupeKeys.bytesOf(txid)));
    }
    batch.write(false);
  }

  /** Goes back to what the log says. */
  @Override
  public void close() {
    Optional.ofNullable(staged).ifPresent(Storage::close);
    staged = null;
    decidedAnew = Set.of();
  }
}
