package dev.txn.plugins.jdbc.window;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Yields the rows of one table that no transaction has read: the changes in the part that is
 * loaded, and then a piece of the part that is not. It holds one chunk of the {@link CursorWindow}
 * in memory at a time, and builds the next window on the way.
 */
public final class WindowScan implements AutoCloseable {
  /** Below this, reading a chunk costs no more than asking for its fingerprint. */
  private static final int FEWEST_FOR_FINGERPRINT = 1000;

  private static final int MAX_LAYERS = 32;
  private static final int MAX_TIED_ROWS = 2_000_000;

  private final RowOrder order;
  private final CursorColumn cursor;
  private final WindowFloor floor;
  private final VersionStore versions;
  private final Plan plan;
  private final RowHasher hasher;
  private final long scannedFrom;
  private final long topBefore;
  private final List<String> loadedBefore;
  private final boolean seesAll;
  private final Deque<Range> ranges = new ArrayDeque<>();
  private final List<CursorWindow.Chunk> chunks = new ArrayList<>();
  private final BitSet needsFingerprint = new BitSet();
  private final LongStream.Builder exceptions = LongStream.builder();
  private long exceptionCount;
  private long changeCount;
  private @Nullable RangeScan current;

  /**
   * What to scan.
   *
   * @param pieceEnd the position before which the piece ends, which is empty at the end of the
   *     table; null for no piece
   * @param storedHasher how the stored versions were hashed, if they must all be replaced
   */
  public record Plan(
      boolean takesChanges,
      @Nullable List<String> pieceEnd,
      int chunkRows,
      @Nullable RowHasher storedHasher) {}

  /** What a scan does with a range. */
  private enum Task {
    KEEP,
    COMPARE,
    LOAD
  }

  /** Consecutive chunks, merged into one. */
  private record Range(List<String> from, CursorWindow.Chunk chunk, Task task) {}

  public WindowScan(
      RowOrder order,
      CursorColumn cursor,
      WindowFloor floor,
      VersionStore versions,
      CursorWindow stored,
      Plan plan)
      throws SQLException {
    SourceTable table = order.query().table();
    this.order = order;
    this.cursor = cursor;
    this.floor = floor;
    this.versions = versions;
    this.plan = plan;
    this.hasher = RowHasher.of(table, table.key(), table.columnNames());
    this.scannedFrom = floor.floor();
    this.topBefore = floor.top();
    this.loadedBefore = stored.loadedBefore();
    List<String> pieceEnd = plan.pieceEnd();
    this.seesAll =
        (plan.takesChanges() || stored.chunks().isEmpty())
            && (stored.coversTable() || (pieceEnd != null && pieceEnd.isEmpty()));
    List<String> from = List.of();
    for (CursorWindow.Chunk chunk : stored.chunks()) {
      addRange(
          new Range(
              from,
              chunk,
              plan.takesChanges() && !isUnchanged(from, chunk) ? Task.COMPARE : Task.KEEP));
      from = chunk.before();
    }
    if (pieceEnd != null) {
      ranges.add(new Range(from, new CursorWindow.Chunk(pieceEnd, 0, List.of(), null), Task.LOAD));
    }
    if (seesAll) {
      floor.raise();
    }
  }

  /** Moves to the next row to deliver, and returns it; null at the end. */
  public @Nullable RowScan next() throws SQLException {
    while (current != null || !ranges.isEmpty()) {
      if (current == null) {
        Range range = ranges.remove();
        if (range.task() == Task.KEEP) {
          chunks.add(range.chunk());
        } else {
          current = new RangeScan(range);
        }
      } else if (!current.rows.next()) {
        current.finish();
        current = null;
      } else if (current.isNew()) {
        return current.rows;
      }
    }
    return null;
  }

  /** Describes the rows that were found in the loaded part; null if there were none. */
  public @Nullable ChangedRows changes() {
    boolean isUnlisted = exceptionCount > ChangedRows.MAX_EXCEPTIONS;
    return changeCount == 0
        ? null
        : new ChangedRows(
            cursor.format(scannedFrom),
            cursor.format(topBefore),
            cursor.format(floor.top()),
            loadedBefore,
            exceptionCount == 0 || isUnlisted ? null : NumberSet.of(exceptions.build()).toString(),
            isUnlisted ? true : null);
  }

  /** Returns the window to store, once {@link #next} has reached the end. */
  public CursorWindow finish() throws SQLException {
    if (current != null || !ranges.isEmpty()) {
      throw new IllegalStateException("the collector has not taken all the rows");
    }
    for (int i : needsFingerprint.stream().toArray()) {
      CursorWindow.Chunk chunk = chunks.get(i);
      // With another count, rows have left the window, and one more scan will drop their versions.
      chunks.set(
          i,
          new CursorWindow.Chunk(
              chunk.before(),
              chunk.rows(),
              chunk.layers(),
              fingerprint(i == 0 ? List.of() : chunks.get(i - 1).before(), chunk, floor.floor())
                  .filter(found -> found.rows() == chunk.rows())
                  .orElse(null)));
    }
    return floor.toWindow(List.copyOf(chunks), seesAll);
  }

  @Override
  public void close() {
    if (current != null) {
      current.rows.close();
    }
  }

  /** Appends a chunk, and merges it with the one before if one query can compare both. */
  private void addRange(Range next) {
    Range last = ranges.peekLast();
    if (last != null
        && last.task() == Task.COMPARE
        && next.task() == Task.COMPARE
        && last.chunk().rows() + next.chunk().rows() <= plan.chunkRows()) {
      ranges.removeLast();
      ranges.add(
          new Range(
              last.from(),
              new CursorWindow.Chunk(
                  next.chunk().before(),
                  last.chunk().rows() + next.chunk().rows(),
                  Stream.concat(last.chunk().layers().stream(), next.chunk().layers().stream())
                      .toList(),
                  null),
              Task.COMPARE));
    } else {
      ranges.add(next);
    }
  }

  private boolean isUnchanged(List<String> from, CursorWindow.Chunk chunk) throws SQLException {
    return plan.storedHasher() == null
        && chunk.fingerprint() != null
        && fingerprint(from, chunk, scannedFrom).equals(Optional.of(chunk.fingerprint()));
  }

  private Optional<SourceSnapshot.Fingerprint> fingerprint(
      List<String> from, CursorWindow.Chunk chunk, long lowest) throws SQLException {
    return order
        .query()
        .snapshot()
        .fingerprint(
            order.query().table().entry(),
            order.range(from, chunk.before()) + " and " + cursor.from(lowest));
  }

  /** Reads one range, and replaces its chunk. */
  private final class RangeScan {
    private final Range range;
    private final RowScan rows;
    private final VersionCounts known;
    private final VersionList inWindow = new VersionList();

    /** The difference from the stored versions; null once the chunk is to be written anew. */
    private @Nullable VersionList added;

    /** Where the range is cut if it grows to twice the size of a chunk. */
    private List<String> cutPosition = List.of();

    private int cutIndex;
    private long lastOrdinal;
    private boolean hasFutureRows;

    RangeScan(Range range) throws SQLException {
      this.range = range;
      this.known =
          versions.read(
              range.chunk().layers(),
              scannedFrom,
              requireNonNullElse(plan.storedHasher(), hasher).mask());
      this.added =
          range.task() == Task.COMPARE && plan.storedHasher() == null ? new VersionList() : null;
      this.rows =
          order.scan(
              range.from(),
              range.chunk().before(),
              range.task() == Task.LOAD ? TableQuery.ALL_ROWS : cursor.from(scannedFrom));
    }

    boolean isNew() throws SQLException {
      long ordinal = cursor.ordinalOf(rows);
      if (floor.see(ordinal) && seesAll) {
        floor.raise();
      }
      if (ordinal < scannedFrom) {
        return range.task() == Task.LOAD;
      }
      long hash = hasher.hash(rows);
      boolean isNew = range.task() == Task.LOAD || isChange(ordinal, hash);
      if (ordinal >= floor.floor()) {
        cutIfLarge(ordinal);
        inWindow.add(ordinal, hash);
        if (isNew && added != null) {
          added.add(ordinal, hash);
        }
        hasFutureRows |= ordinal != CursorColumn.UNSET && floor.isFuture(ordinal);
      }
      return isNew;
    }

    private boolean isChange(long ordinal, long hash) {
      RowHasher storedHasher = plan.storedHasher();
      boolean isChange =
          !known.take(ordinal, storedHasher == null ? hash : storedHasher.hash(rows));
      changeCount += isChange ? 1 : 0;
      if (isChange != (ordinal > topBefore && !floor.isFuture(ordinal))
          && ++exceptionCount <= ChangedRows.MAX_EXCEPTIONS) {
        exceptions.add(hasher.rowId(rows));
      }
      return isChange;
    }

    /**
     * Cuts off a chunk before the current row. No position lies between two rows that sort as
     * equal.
     */
    private void cutIfLarge(long ordinal) throws SQLException {
      boolean mayCut =
          order.isUnique() || (ordinal != lastOrdinal && ordinal != CursorColumn.UNSET);
      lastOrdinal = ordinal;
      if (inWindow.size() >= MAX_TIED_ROWS) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            order.query().table().entry()
                + " has no key, and about "
                + MAX_TIED_ROWS
                + " rows with the same \""
                + cursor.column().name()
                + "\"",
            "give it a primary key, or " + CursorWindow.howToReadWhole(order.query().table()));
      } else if (!mayCut
          || inWindow.size() < (cutPosition.isEmpty() ? 0 : cutIndex) + plan.chunkRows()) {
        return;
      } else if (!cutPosition.isEmpty()) {
        addChunk(
            cutPosition,
            cutIndex,
            versions.write(inWindow.removeFirst(cutIndex), new VersionList()));
        added = null;
      }
      cutPosition = order.positionOf(rows);
      cutIndex = inWindow.size();
    }

    void finish() {
      List<VersionStore.Layer> stored = range.chunk().layers();
      List<VersionStore.Layer> layers =
          new ArrayList<>(
              stored.stream().filter(layer -> layer.highest() >= floor.floor()).toList());
      VersionList removed = known.remainingFrom(floor.floor());
      boolean isWasteful =
          layers.size() >= MAX_LAYERS
              || layers.stream().mapToLong(VersionStore.Layer::size).sum()
                  > 2L * inWindow.size() + FEWEST_FOR_FINGERPRINT;
      if (added == null
          || added.size() + removed.size() >= inWindow.size()
          || (isWasteful && versions.mayMerge(inWindow.size()))) {
        layers = versions.write(inWindow, new VersionList());
      } else {
        layers.addAll(versions.write(added, removed));
      }
      versions.retire(stored.stream().filter(Predicate.not(layers::contains)).toList());
      addChunk(range.chunk().before(), inWindow.size(), layers);
    }

    private void addChunk(List<String> before, int count, List<VersionStore.Layer> layers) {
      if (count == 0 && !chunks.isEmpty() && chunks.get(chunks.size() - 1).rows() == 0) {
        // Two empty chunks make one.
        chunks.remove(chunks.size() - 1);
      }
      // A future row is compared each time, since metadata must list it once its time has come.
      needsFingerprint.set(chunks.size(), count >= FEWEST_FOR_FINGERPRINT && !hasFutureRows);
      chunks.add(new CursorWindow.Chunk(before, count, List.copyOf(layers), null));
    }
  }
}
