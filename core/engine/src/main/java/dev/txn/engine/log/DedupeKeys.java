package dev.txn.engine.log;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.engine.model.Transaction;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Iterator;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Which transaction has which dedupe key, by its hash. Keys expire, but what a transaction dropped
 * is kept for good, so that a replay drops the same.
 */
public final class DedupeKeys {
  private static final int KEYS_PER_LIST = 4096;

  private final TransactionLog log;

  DedupeKeys(TransactionLog log) {
    this.log = log;
  }

  /** The oldest transaction whose keys are known. */
  public Optional<Transaction> oldest() {
    return log.firstUnder(LogKeys.KEY_LISTS);
  }

  /** Forgets the keys that a transaction has. */
  public void expire(long txid) {
    LogBatch change = new LogBatch(log);
    release(change, txid);
    change.writeUnsynced();
  }

  /** The newest transaction that has the key; 0 if none has. */
  long holderOf(String hash) {
    return txidIn(log.storage.get(LogKeys.dedupeKey(hash)));
  }

  /** The transaction for whose sake {@code txid} dropped the key; 0 if it did not. */
  long reasonToDrop(long txid, String hash) {
    return txidIn(log.storage.get(LogKeys.droppedBy(txid) + hash));
  }

  /** Erases all that the transaction has decided, before it claims anew. */
  void forget(LogBatch change, long txid) {
    release(change, txid);
    change.deleteAll(LogKeys.droppedBy(txid));
  }

  /**
   * Stores what a reading has kept and dropped. The {@code forgotten} transactions have no keys any
   * more.
   */
  void claim(LogBatch change, long txid, AttemptFindings reading, Set<Long> forgotten)
      throws IOException {
    if (reading.decision().input().dedupe() == null) {
      return;
    }
    byte[] holder = bytesOf(txid);
    try (BufferedReader kept =
            Files.newBufferedReader(AttemptFindings.keptKeysIn(reading.folder()));
        BufferedReader dropped =
            Files.newBufferedReader(AttemptFindings.droppedKeysIn(reading.folder()))) {
      Iterator<String> hashes = kept.lines().iterator();
      for (long list = 0; hashes.hasNext(); list++) {
        StringJoiner lines = new StringJoiner("\n");
        for (int i = 0; i < KEYS_PER_LIST && hashes.hasNext(); i++) {
          String hash = hashes.next();
          lines.add(hash);
          // A replay must not take a key from a later transaction, where it came again after
          // "within".
          long other = forgotten.isEmpty() ? 0 : holderOf(hash);
          if (other <= txid || forgotten.contains(other) || !log.get(other).isLive()) {
            change.putBytes(LogKeys.dedupeKey(hash), holder);
          }
        }
        change.putBytes(
            LogKeys.keyListsOf(txid) + LogKeys.sortable(list), lines.toString().getBytes(US_ASCII));
      }
      dropped
          .lines()
          .map(line -> line.split(",", 2))
          .forEach(
              parts ->
                  change.putBytes(LogKeys.droppedBy(txid) + parts[0], parts[1].getBytes(US_ASCII)));
    }
  }

  static byte[] bytesOf(long txid) {
    return Long.toString(txid).getBytes(US_ASCII);
  }

  static long txidIn(byte @Nullable [] value) {
    return value == null ? 0 : Long.parseLong(new String(value, US_ASCII));
  }

  private void release(LogBatch change, long txid) {
    log.storage.scan(
        LogKeys.keyListsOf(txid),
        (key, list) -> {
          new String(list, US_ASCII)
              .lines()
              .filter(hash -> holderOf(hash) == txid)
              .forEach(hash -> change.delete(LogKeys.dedupeKey(hash)));
          change.delete(key);
          return true;
        });
  }
}
