package dev.txn.engine.keyed;

import dev.txn.engine.log.StateTables;
import dev.txn.engine.model.StateTable;
import dev.txn.engine.support.Folders;
import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the keys that a table holds and a complete batch lacks, in bounded memory. Both sets of
 * keys are dealt into files by their hash, and compared one pair of files at a time.
 */
final class MissingKeys implements Closeable {
  private static final int KEYS_PER_PART = 200_000;

  private final Path folder;
  private final int parts;
  private final List<Writer> writers = new ArrayList<>();

  interface Visitor {
    void visit(String key) throws IOException;
  }

  MissingKeys(Path scratchFolder, long batchRows) throws IOException {
    folder = Files.createTempDirectory(Files.createDirectories(scratchFolder), "keys-");
    parts = Math.toIntExact(batchRows / KEYS_PER_PART + 1);
    openWriters("batch-");
  }

  /** Notes a key that the batch has. */
  void addPresent(String key) throws IOException {
    write(key);
  }

  /** Visits each key of the table that was not noted. Call it once, after the last key. */
  void forEachIn(StateTables tables, StateTable table, Visitor visitor) throws IOException {
    closeWriters();
    openWriters("held-");
    tables.forEachEntry(table, (key, row) -> write(key));
    closeWriters();
    for (int part = 0; part < parts; part++) {
      Set<String> present = new HashSet<>(Files.readAllLines(folder.resolve("batch-" + part)));
      try (BufferedReader held = Files.newBufferedReader(folder.resolve("held-" + part))) {
        for (String key = held.readLine(); key != null; key = held.readLine()) {
          if (!present.contains(key)) {
            visitor.visit(key);
          }
        }
      }
    }
  }

  @Override
  public void close() throws IOException {
    try {
      closeWriters();
    } finally {
      Folders.delete(folder);
    }
  }

  private void write(String key) throws IOException {
    writers.get(Math.floorMod(key.hashCode(), parts)).append(key).append('\n');
  }

  private void openWriters(String prefix) throws IOException {
    for (int part = 0; part < parts; part++) {
      writers.add(Files.newBufferedWriter(folder.resolve(prefix + part)));
    }
  }

  private void closeWriters() throws IOException {
    while (!writers.isEmpty()) {
      writers.remove(writers.size() - 1).close();
    }
  }
}
