package dev.txn.engine.log;

import static java.nio.charset.StandardCharsets.US_ASCII;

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
    return log.firstUnder(Keys.KEY_LISTS);
  }

  /** Forgets the keys that a transaction has. */
  public void expire(long txid) {
    Change change = new Change(log);
    release(change, txid);
    change.writeUnsynced();
  }

  /** The newest transaction that has the key; 0 if none has. */
  long holderOf(String hash) {
    return txidIn(log.storage.get(Keys.dedupeKey(hash)));
  }

  /** The transaction for whose sake {@code txid} dropped the key; 0 if it did not. */
  long reasonToDrop(long txid, String hash) {
    return txidIn(log.storage.get(Keys.droppedBy(txid) + hash));
  }

  /** Erases all that the transaction has decided, before it claims anew. */
  void forget(Change change, long txid) {
    release(change, txid);
    change.deleteAll(Keys.droppedBy(txid));
  }

  /**
   * Stores what a reading has kept and dropped. The {@code forgotten} transactions have no keys any
   * more.
   */
  void claim(Change change, long txid, Reading reading, Set<Long> forgotten) throws IOException {
    if (reading.decision().input().dedupe() == null) {
      return;
    }
    byte[] holder = bytesOf(txid);
    try (BufferedReader kept = Files.newBufferedReader(Reading.keptKeysIn(reading.folder()));
        BufferedReader dropped = Files.newBufferedReader(Reading.droppedKeysIn(reading.folder()))) {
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
            change.putBytes(Keys.dedupeKey(hash), holder);
          }
        }
        change.putBytes(
            Keys.keyListsOf(txid) + Keys.sortable(list), lines.toString().getBytes(US_ASCII));
      }
      dropped
          .lines()
          .map(line -> line.split(",", 2))
          .forEach(
              parts ->
                  change.putBytes(Keys.droppedBy(txid) + parts[0], parts[1].getBytes(US_ASCII)));
    }
  }

  static byte[] bytesOf(long txid) {
    return Long.toString(txid).getBytes(US_ASCII);
  }

  static long txidIn(byte @Nullable [] value) {
    return value == null ? 0 : Long.parseLong(new String(value, US_ASCII));
  }

  private void release(Change change, long txid) {
    log.storage.scan(
        Keys.keyListsOf(txid),
        (key, list) -> {
          new String(list, US_ASCII)
              .lines()
              .filter(hash -> holderOf(hash) == txid)
              .forEach(hash -> change.delete(Keys.dedupeKey(hash)));
          change.delete(key);
          return true;
        });
  }
}
