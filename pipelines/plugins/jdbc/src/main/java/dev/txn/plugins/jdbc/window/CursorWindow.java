package dev.txn.plugins.jdbc.window;

import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far a table was read by its cursor, as the store holds it. Rows whose ordinal is below the
 * floor are finished. The others are the window, in which a row may still commit late or change
 * within one tick of the cursor. So the window is scanned again, and compared with the rows that
 * were read.
 *
 * @param top the highest ordinal that was read, among those that are not in the future
 * @param chunks consecutive ranges in the table's {@link RowOrder}, which cover all that is loaded
 */
public record CursorWindow(
    long floor,
    long top,
    CursorColumn.@Nullable Form form,
    @Nullable Sighting sighting,
    List<Chunk> chunks) {
  public static final CursorWindow EMPTY =
      new CursorWindow(CursorColumn.LOWEST, CursorColumn.LOWEST, null, null, List.of());

  /**
   * Says that the table had reached an ordinal at some time, so every row below it had been started
   * by then.
   */
  public record Sighting(long top, Instant at) {}

  /**
   * A part of the window that is small enough to compare in memory.
   *
   * @param before the position at which the next chunk starts; empty at the end of the table
   * @param rows how many rows of the window the last scan found here
   * @param fingerprint lets a run skip this chunk if it is unchanged
   */
  public record Chunk(
      List<String> before,
      int rows,
      List<VersionStore.Layer> layers,
      SourceSnapshot.@Nullable Fingerprint fingerprint) {}

  /** Returns the way out for a table that no cursor can follow, to end a hint. */
  public static String howToReadWhole(SourceTable table) {
    return "read the whole table each time, with \"complete: true\" under streams."
        + table.stream();
  }

  /** Whether the first load has reached the end of the table. */
  public boolean coversTable() {
    return !chunks.isEmpty() && loadedBefore().isEmpty();
  }

  /** The position of the first row that is not loaded; empty if none or all are. */
  public List<String> loadedBefore() {
    return chunks.isEmpty() ? List.of() : chunks.get(chunks.size() - 1).before();
  }

  public boolean hasPositions() {
    return chunks.stream().anyMatch(chunk -> !chunk.before().isEmpty());
  }

  public long countRows() {
    return chunks.stream().mapToLong(Chunk::rows).sum();
  }
}
