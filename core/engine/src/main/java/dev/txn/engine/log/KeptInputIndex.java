package dev.txn.engine.log;

import dev.txn.api.io.Durable;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Optional;

/**
 * Which transactions have kept input, and how much in all, so that no run has to list it. An entry
 * is written with the decision that keeps the input, and is dropped after the folder is. So it may
 * outlive its folder, but never the reverse.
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

  /** The oldest entry. Its folder may have been pruned, or have yet to be moved into place. */
  public Optional<KeptInput.Entry> oldest() {
    return log.firstUnder(LogKeys.KEPT)
        .map(each -> kept.entryOf(each, log.require(LogKeys.kept(each.txid()), Long.class)));
  }

  /** Takes in what was kept before there was an index. */
  public void catchUp() throws IOException {
    if (log.storage.get(LogKeys.KEPT_BYTES) == null) {
      LogBatch change = new LogBatch(log);
      kept.list().forEach(entry -> change.countKept(entry.txid(), entry.bytes()));
      change.writeUnsynced();
    }
  }

  /** Deletes the folder, and then the entry. */
  public void drop(KeptInput.Entry entry) throws IOException {
    Folders.delete(entry.folder());
    Durable.sync(kept.root());
    LogBatch change = new LogBatch(log);
    change.countKept(entry.txid(), null);
    change.writeUnsynced();
  }

  /**
   * Drops the oldest entries, for as long as they are of finished transactions and have no folder.
   * No repair may be under way.
   */
  public void dropPruned() {
    LogBatch change = new LogBatch(log);
    log.storage.scan(
        LogKeys.KEPT,
        (key, bytes) -> {
          long txid = LogKeys.txidAfter(LogKeys.KEPT, key);
          boolean isGone =
              txid < log.progress().oldestUnfinished()
                  && Files.notExists(
                      kept.entryOf(log.get(txid), Json.read(bytes, Long.class)).folder());
          if (isGone) {
            change.countKept(txid, null);
          }
          return isGone;
        });
    change.writeUnsynced();
  }
}
