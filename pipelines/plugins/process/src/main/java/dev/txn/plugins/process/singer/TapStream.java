package dev.txn.plugins.process.singer;

import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Holds one stream's records in a file until the tap has ended, since taps mix their streams and
 * say only at the end whether a table is whole.
 */
final class TapStream implements Closeable {
  final String name;
  final FullSync fullSync;
  final TapRepeatFilter repeatFilter;

  private final Path file;
  private final StreamNotes.Note formerNote;

  /**
   * The numbers of the records that an earlier transaction had, from 0. A filter finds only a few
   * hundred.
   */
  private final Set<Long> repeats = new HashSet<>();

  private @Nullable OutputStream out;
  private List<Column> fields = List.of();
  private List<String> key = List.of();
  private long records;

  TapStream(
      String name,
      Path file,
      StreamNotes.Note formerNote,
      TapCatalog.Entry catalog,
      TapBookmarks start) {
    this.name = name;
    this.file = file;
    this.formerNote = formerNote;
    this.repeatFilter = new TapRepeatFilter(formerNote.hashes());
    this.fullSync = new FullSync(name, catalog, start, repeatFilter.formerVersion());
  }

  void describe(TapMessage schema) {
    fields = TapSchema.columnsOf(schema.tree("schema"));
    key = TapSchema.keyOf(schema);
  }

  /** Stores a record, and returns whether it is new. */
  boolean add(byte[] record) throws IOException {
    if (out == null) {
      out = new BufferedOutputStream(Files.newOutputStream(file));
    }
    out.write(record);
    out.write('\n');
    boolean isRepeat =
        repeatFilter.isRepeat(RecentRecordHashes.Hashes.of(record, key), fullSync.versionHash());
    if (isRepeat) {
      repeats.add(records);
    }
    records++;
    return !isRepeat;
  }

  boolean hasRecords() {
    return records > 0;
  }

  boolean hasNewRecords() {
    return records > repeats.size();
  }

  /** The encoded hashes by which the next transaction recognises repeats. */
  @Nullable String nextHashes(boolean isComplete, boolean hasStateMoved) {
    if (isComplete) {
      return new RecentRecordHashes(List.of(), 0, fullSync.versionHash(), false).encode();
    }
    return repeatFilter.isEmpty() || !(hasNewRecords() || hasStateMoved)
        ? formerNote.hashes()
        : repeatFilter.note();
  }

  /** Hands over the new records, or all of them if the batch is complete. */
  void emit(Collector collector, boolean isComplete) throws IOException {
    collector.stream(
        new StreamBatch(
            name, isComplete ? StreamBatch.Kind.COMPLETE : StreamBatch.Kind.NEW, key, fields),
        target -> {
          if (isComplete ? hasRecords() : hasNewRecords()) {
            target.collect(
                new Records("records of " + name, file, isComplete ? Set.of() : repeats, fields));
          }
        });
  }

  @Override
  public void close() throws IOException {
    if (out != null) {
      out.close();
    }
  }

  private record Records(String name, Path file, Set<Long> skipped, List<Column> columns)
      implements ByteInput {
    @Override
    public InputStream open() throws IOException {
      InputStream in = Files.newInputStream(file);
      if (skipped.isEmpty()) {
        return in;
      }
      LineReader lines = new LineReader(in, Integer.MAX_VALUE, name);
      return new PiecewiseInputStream() {
        private long number;

        @Override
        protected byte @Nullable [] nextPiece() throws IOException {
          byte[] record = lines.next();
          if (record == null) {
            return null;
          }
          return skipped.contains(number++)
              ? new byte[0]
              : ByteBuffer.allocate(record.length + 1).put(record).put((byte) '\n').array();
        }

        @Override
        public void close() throws IOException {
          in.close();
        }
      };
    }
  }
}
