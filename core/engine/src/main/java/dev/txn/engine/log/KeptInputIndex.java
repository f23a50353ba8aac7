package dev.txn.engine.log;

import dev.txn.api.io.Durable;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;

/**
 * Records in the log which transactions have kept input, and its total size, so that a run need not
 * list the folder. An entry is written with the decision that keeps the input, and is deleted after
 * its folder. So an entry may outlive its folder, but a folder never outlives its entry.
 */
public final class KeptInputIndex {
  private final TransactionLog log;
  private final KeptInput kept;

  KeptInputIndex(TransactionLog log, KeptInput kept) {
    this.log = log;
    this.kept = kept;
  }

  public long bytes() {
    return log.read(LogKeys.KEPT_BYTES, Long.class).orElse(0L);
  }

  /** Returns the oldest entry. Its folder may have been pruned, or may not be in place yet. */
  public Optional<KeptInput.Entry> oldest() {
    return log.firstTransactionUnder(LogKeys.KEPT)
        .map(each -> kept.entryOf(each, log.require(LogKeys.kept(each.txid()), Long.class)));
  }

  /** Builds the index from the folders, if the state has no index yet. */
  public void buildIfMissing() throws IOException {
    if (log.storage.get(LogKeys.KEPT_BYTES) == null) {
      LogBatch batch = new LogBatch(log);
      kept.list().forEach(entry -> batch.setKeptBytes(entry.txid(), entry.bytes()));
      batch.writeUnsynced();
    }
  }

  /** Deletes the folder, and then the entry. */
  public void drop(KeptInput.Entry entry) throws IOException {
    Folders.delete(entry.folder());
    Durable.sync(kept.root());
    LogBatch batch = new LogBatch(log);
    batch.setKeptBytes(entry.txid(), null);
    batch.writeUnsynced();
  }

  /**
   * Drops the oldest entries, up to the first that is unfinished or still has its folder. No repair
   * may be in progress.
   */
  public void dropPruned() {
    LogBatch batch = new LogBatch(log);
    log.storage.scan(
        LogKeys.KEPT,
        (key, bytes) -> {
          long txid = LogKeys.txidAfter(LogKeys.KEPT, key);
          boolean isGone =
              txid < log.totals().oldestUnfinished()
                  && Files.notExists(
                      kept.entryOf(log.get(txid), Json.read(bytes, Long.class)).folder());
          if (isGone) {
            batch.setKeptBytes(txid, null);
          }
          return isGone;
        });
    batch.writeUnsynced();
  }
}
