package dev.txn.engine.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.Keying;
import dev.txn.api.output.RowFile;
import dev.txn.engine.log.StateTables;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StateTable;
import dev.txn.engine.model.Transaction;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Commits to a {@code state} output, by merging rows into a {@link StateTable}. It needs no mark:
 * its writes are buffered in {@link StateTables}, and become durable together with the log's next
 * write, or not at all.
 */
public final class StateCommitter implements KeyedCommitter {
  /**
   * How many characters of rows are merged at once. Their keys are looked up together, which saves
   * a call into RocksDB for each key.
   */
  private static final int CHUNK_CHARS = 1 << 14;

  private final Keying keying;
  private @Nullable Home home;
  private boolean hasUndoFolder;

  /**
   * Locates an output's rows and undo files. Outputs are opened before the log, so the committer
   * gets this after its construction.
   */
  public record Home(String output, TransactionLog log, UndoFiles undo, boolean keepsUndo) {}

  public StateCommitter(Keying keying) {
    this.keying = keying;
  }

  public void attachTo(Home opened) {
    home = opened;
    hasUndoFolder = false;
  }

  @Override
  public void commit(Delivery delivery) throws IOException {
    if (delivery.rows().count() == 0) {
      return;
    }
    // A flag decides, not the folder's existence: a try whose sync failed leaves a folder that
    // exists but is not durable.
    if (home().keepsUndo() && !hasUndoFolder) {
      Durable.createFolders(home().undo().root());
      hasUndoFolder = true;
    }
    StateTables tables = home().log().tables();
    StateTable before =
        tables
            .find(home().output())
            .orElse(
                new StateTable(
                    HexFormat.of()
                        .toHexDigits(delivery.mark().delivery().getLeastSignificantBits()),
                    List.of(),
                    0));
    RowMerger merger = new RowMerger(keying, before.columns(), delivery.rows().columns());
    long added = 0;
    try (UndoFiles.Recorder undo =
        home().undo().newRecorder(delivery.txid(), delivery.mark(), before, home().keepsUndo())) {
      for (RowFile file : delivery.rows().files()) {
        try (BufferedReader lines = Files.newBufferedReader(file.path())) {
          for (List<String> some = readChunk(lines); !some.isEmpty(); some = readChunk(lines)) {
            added += merge(some, merger, before, undo);
          }
        }
      }
      undo.closeAndSync();
    }
    tables.putTable(
        home().output(), new StateTable(before.id(), merger.columns(), before.rows() + added));
  }

  @Override
  public Set<Long> undoableTxids() throws IOException {
    return home().undo().list().stream()
        .filter(entry -> undoFileOf(entry.txid()).equals(Optional.of(entry.file())))
        .map(UndoFiles.Entry::txid)
        .collect(Collectors.toSet());
  }

  @Override
  public void undo(Delivery delivery) throws IOException {
    Optional<Path> file = undoFileOf(delivery.txid());
    if (file.isPresent()) {
      StateTables tables = home().log().tables();
      StateTable table = tables.find(home().output()).orElseThrow();
      tables.putTable(
          home().output(),
          UndoFiles.read(
              file.get(),
              (key, held, row) ->
                  tables.put(table, key, held == null ? null : held.getBytes(UTF_8))));
    }
  }

  /**
   * Detects rows that format 1 lost. If a transaction had two JSON keys that format 1 encoded
   * alike, it stored one row but counted two. A replay from the first transaction repairs the
   * table.
   */
  @Override
  public Set<Long> alteredTxids() {
    StateTables tables = home().log().tables();
    boolean hasLostRows =
        tables
            .find(home().output())
            .filter(
                table ->
                    new RowKeys(keying, table.columns()).differsInFormat1()
                        && tables.countRows(table) != table.rows())
            .isPresent();
    return !hasLostRows
        ? Set.of()
        : home()
            .log()
            .transactionsFrom(1)
            .map(Transaction::txid)
            .filter(txid -> undoFileOf(txid).isPresent())
            .limit(1)
            .collect(Collectors.toSet());
  }

  /** Empties the table, which undoes every transaction. */
  public void clear() {
    home().log().tables().clear(home().output());
  }

  /** Returns the rows that a transaction delivered, as long as its undo file exists. */
  public Optional<List<RowFile>> rowsOf(long txid, Path scratchFolder) throws IOException {
    Optional<Path> file = undoFileOf(txid).filter(Files::exists);
    if (file.isEmpty()) {
      return Optional.empty();
    }
    Path rows = scratchFolder.resolve("rows.jsonl");
    try (BufferedWriter out = Files.newBufferedWriter(rows)) {
      UndoFiles.read(file.get(), (key, held, row) -> out.append(row).append('\n'));
    }
    return Optional.of(List.of(new RowFile(rows, Encoding.JSONL)));
  }

  @Override
  public void dropUndoBefore(long txid) throws IOException {
    for (UndoFiles.Entry entry : home().undo().list()) {
      if (entry.txid() < txid) {
        Files.delete(entry.file());
      }
    }
  }

  /** Merges a chunk of rows into the table, and returns how many of their keys are new. */
  private int merge(List<String> lines, RowMerger merger, StateTable table, UndoFiles.Recorder undo)
      throws IOException {
    StateTables tables = home().log().tables();
    List<List<String>> rows = lines.stream().map(JsonTokens::valuesOf).toList();
    List<String> keys = new ArrayList<>(rows.stream().map(merger.keys()::keyOf).toList());
    if (merger.keys().differsInFormat1()) {
      useFormat1Keys(rows, keys, merger, table);
    }
    List<byte @Nullable []> stored = tables.get(table, keys);
    int added = 0;
    for (int i = 0; i < keys.size(); i++) {
      byte[] bytes = stored.get(i);
      String held = bytes == null ? null : new String(bytes, UTF_8);
      tables.put(table, keys.get(i), merger.merge(held, rows.get(i)).getBytes(UTF_8));
      undo.add(keys.get(i), held, lines.get(i));
      added += held == null ? 1 : 0;
    }
    return added;
  }

  /**
   * Switches to the format 1 key wherever the row is stored under it. Such a row keeps its key,
   * since undo files refer to that key too.
   */
  private void useFormat1Keys(
      List<List<String>> rows, List<String> keys, RowMerger merger, StateTable table) {
    List<String> oldKeys = rows.stream().map(merger.keys()::format1KeyOf).toList();
    List<byte @Nullable []> stored = home().log().tables().get(table, oldKeys);
    RowKeys ofStored = new RowKeys(keying, merger.columns());
    for (int i = 0; i < keys.size(); i++) {
      byte[] held = stored.get(i);
      if (held != null
          && ofStored.keyOf(JsonTokens.valuesOf(new String(held, UTF_8))).equals(keys.get(i))) {
        keys.set(i, oldKeys.get(i));
      }
    }
  }

  private static List<String> readChunk(BufferedReader lines) throws IOException {
    List<String> some = new ArrayList<>();
    for (long length = 0; length < CHUNK_CHARS; ) {
      String line = lines.readLine();
      if (line == null) {
        break;
      }
      some.add(line);
      length += line.length();
    }
    return some;
  }

  /** Returns the path of a transaction's undo file, if the table has rows of that transaction. */
  private Optional<Path> undoFileOf(long txid) {
    return home()
        .log()
        .find(txid)
        .flatMap(transaction -> transaction.shareOf(home().output()))
        .filter(
            share ->
                share.delivered() && share.staged().keying() != null && share.staged().rows() > 0)
        .map(share -> home().undo().fileOf(txid, share.mark()));
  }

  private Home home() {
    return requireNonNull(home, "a state output is used without the log");
  }
}
