package dev.txn.engine.log;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.engine.model.Transaction;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stores which transaction holds each dedupe key, by the key's hash. Held keys expire, but the keys
 * that a transaction dropped are stored forever, so that a replay drops the same records.
 */
public final class DedupeKeys {
  private static final int KEYS_PER_LIST = 4096;

  private final TransactionLog log;

  DedupeKeys(TransactionLog log) {
    this.log = log;
  }

  /** Returns the oldest transaction whose keys have not expired. */
  public Optional<Transaction> oldestHolder() {
    return log.firstTransactionUnder(LogKeys.KEY_LISTS);
  }

  /** Returns the transactions that held the keys which {@code txid} has dropped. */
  public Set<Long> holdersOfDropped(long txid) {
    Set<Long> holders = new HashSet<>();
    log.storage.scan(
        LogKeys.droppedBy(txid),
        (key, holder) -> {
          holders.add(txidIn(holder));
          return true;
        });
    return holders;
  }

  /** Returns the transactions whose keys count at any age, until a rewind's input is read again. */
  public Set<Long> pinned() {
    return log.read(LogKeys.PINNED_KEYS, Long[].class).map(Set::of).orElse(Set.of());
  }

  public void pin(Set<Long> txids) {
    if (!txids.isEmpty()) {
      List<Long> all =
          Stream.concat(pinned().stream(), txids.stream()).distinct().sorted().toList();
      new LogBatch(log).put(LogKeys.PINNED_KEYS, all).write();
    }
  }

  /**
   * Call it when a run has caught up. A run that has read nothing since the rewind does not count.
   */
  public void unpinAll() {
    if (!pinned().isEmpty()
        && log.find(log.totals().lastTxid()).filter(Transaction::isLive).isPresent()) {
      new LogBatch(log).delete(LogKeys.PINNED_KEYS).write();
    }
  }

  /** Deletes the keys that a transaction holds. */
  public void expire(long txid) {
    LogBatch batch = new LogBatch(log);
    release(batch, txid);
    batch.writeUnsynced();
  }

  /** Returns the newest txid that holds the key; 0 if none does. */
  private long holderOf(String hash) {
    return txidIn(log.storage.get(LogKeys.dedupeKey(hash)));
  }

  /** As {@link #holderOf}, with one read for all the keys. */
  long[] holdersOf(List<String> hashes) {
    return log.storage.getAll(hashes.stream().map(LogKeys::dedupeKey).toList()).stream()
        .mapToLong(DedupeKeys::txidIn)
        .toArray();
  }

  /**
   * Returns the txid that held the key when {@code txid} dropped it as a duplicate; 0 if {@code
   * txid} did not drop it.
   */
  long holderWhenDropped(long txid, String hash) {
    return txidIn(log.storage.get(LogKeys.droppedBy(txid) + hash));
  }

  /**
   * Deletes the keys that the transaction holds and those that it dropped, before a replay claims
   * them again.
   */
  void forget(LogBatch batch, long txid) {
    release(batch, txid);
    batch.deleteAll(LogKeys.droppedBy(txid));
  }

  /**
   * Stores the keys that an attempt kept and dropped. The {@code forgotten} transactions count as
   * holding no keys.
   */
  void claim(LogBatch batch, long txid, AttemptFindings findings, Set<Long> forgotten)
      throws IOException {
    if (findings.decision().input().dedupe() == null) {
      return;
    }
    byte[] holder = bytesOf(txid);
    try (BufferedReader kept =
            Files.newBufferedReader(AttemptFindings.keptKeysIn(findings.folder()));
        BufferedReader dropped =
            Files.newBufferedReader(AttemptFindings.droppedKeysIn(findings.folder()))) {
      Iterator<String> hashes = kept.lines().iterator();
      for (long list = 0; hashes.hasNext(); list++) {
        StringJoiner lines = new StringJoiner("\n");
        for (int i = 0; i < KEYS_PER_LIST && hashes.hasNext(); i++) {
          String hash = hashes.next();
          lines.add(hash);
          // A replay must not take a key from a later transaction, in which the key came again
          // after "within" had passed.
          long other = forgotten.isEmpty() ? 0 : holderOf(hash);
          if (other <= txid || forgotten.contains(other) || !log.get(other).isLive()) {
            batch.putBytes(LogKeys.dedupeKey(hash), holder);
          }
        }
        batch.putBytes(
            LogKeys.keyListsOf(txid) + LogKeys.sortable(list), lines.toString().getBytes(US_ASCII));
      }
      dropped
          .lines()
          .map(line -> line.split(",", 2))
          .forEach(
              parts ->
                  batch.putBytes(LogKeys.droppedBy(txid) + parts[0], parts[1].getBytes(US_ASCII)));
    }
  }

  static byte[] bytesOf(long txid) {
    return Long.toString(txid).getBytes(US_ASCII);
  }

  static long txidIn(byte @Nullable [] value) {
    return value == null ? 0 : Long.parseLong(new String(value, US_ASCII));
  }

  private void release(LogBatch batch, long txid) {
    log.storage.scan(
        LogKeys.keyListsOf(txid),
        (key, list) -> {
          new String(list, US_ASCII)
              .lines()
              .filter(hash -> holderOf(hash) == txid)
              .forEach(hash -> batch.delete(LogKeys.dedupeKey(hash)));
          batch.delete(key);
          return true;
        });
  }
}
