package dev.txn.engine.log;

import dev.txn.api.io.Durable;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Manages the compressed input of prepared transactions, in one folder each. A folder is named
 * {@code TXID-SECONDS-BYTES}, where SECONDS is the transaction's time, so that retention can check
 * age and size without opening any file.
 */
public record KeptInput(Path root) {
  private static final Pattern NAME = Pattern.compile("(\\d{1,18})-(\\d{1,16})-(\\d{1,18})");

  /** The kept input of one transaction. */
  public record Entry(long txid, Instant time, long bytes, Path folder) {}

  /** Returns the folder in which an attempt writes the input to keep. */
  public static Path inAttempt(Path attemptFolder) {
    return attemptFolder.resolve("kept");
  }

  /** Lists all kept input, oldest first. */
  public List<Entry> list() throws IOException {
    List<Entry> entries = new ArrayList<>();
    for (Path folder : Folders.list(root)) {
      Matcher name = NAME.matcher(String.valueOf(folder.getFileName()));
      if (name.matches()) {
        entries.add(
            new Entry(
                Long.parseLong(name.group(1)),
                Instant.ofEpochSecond(Long.parseLong(name.group(2))),
                Long.parseLong(name.group(3)),
                folder));
      }
    }
    entries.sort(Comparator.comparingLong(Entry::txid));
    return entries;
  }

  public void remove(long txid) throws IOException {
    for (Entry entry : list()) {
      if (entry.txid() == txid) {
        Folders.delete(entry.folder());
      }
    }
  }

  /** The total size of the kept input, and its oldest txid, which is null if nothing is kept. */
  public record Extent(long bytes, @Nullable Long oldestTxid) {}

  public Extent extent(TransactionLog log) throws IOException {
    Entry oldest = indexIn(log).oldest().orElse(null);
    if (oldest == null || Files.exists(oldest.folder())) {
      return new Extent(indexIn(log).bytes(), oldest == null ? null : oldest.txid());
    }
    // The index learns of a prune only in the next run.
    List<Entry> all = list();
    return new Extent(
        all.stream().mapToLong(Entry::bytes).sum(), all.isEmpty() ? null : all.get(0).txid());
  }

  public KeptInputIndex indexIn(TransactionLog log) {
    return new KeptInputIndex(log, this);
  }

  Entry entryOf(Transaction transaction, long bytes) {
    return new Entry(
        transaction.txid(),
        transaction.time(),
        bytes,
        root.resolve(transaction.txid() + "-" + transaction.time().getEpochSecond() + "-" + bytes));
  }

  /** Moves a prepared attempt's kept input into this folder. The move is durable on return. */
  public void add(Transaction transaction, Path from) throws IOException {
    Path folder = entryOf(transaction, Folders.size(from)).folder();
    if (!Files.isDirectory(root)) {
      Durable.createFolders(root);
    }
    Folders.delete(folder);
    Files.move(from, folder, StandardCopyOption.ATOMIC_MOVE);
    Durable.sync(root);
  }
}
