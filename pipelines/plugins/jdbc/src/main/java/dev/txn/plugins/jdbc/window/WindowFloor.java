package dev.txn.plugins.jdbc.window;

import static java.util.Objects.requireNonNull;

import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Moves the floor of a {@link CursorWindow}, to where no row can still commit or change below it.
 */
public final class WindowFloor {
  private static final Duration MAX_BEHIND_UTC = Duration.ofHours(12);
  private static final Duration MAX_AHEAD_OF_UTC = Duration.ofHours(14);

  /**
   * Covers a cursor that counts in seconds or minutes, and a server's clock that is a little slow.
   */
  private static final Duration LONGEST_TICK = Duration.ofMinutes(2);

  private final CursorColumn cursor;
  private final Timing timing;
  private final long now;
  private final long localNow;
  private long floor;
  private long top;
  private CursorWindow.@Nullable Sighting sighting;

  /**
   * The settings and the clock.
   *
   * @param startedAt a time before the snapshot was taken
   */
  public record Timing(Duration late, @Nullable ZoneId zone, Instant startedAt, Clock clock) {}

  public WindowFloor(CursorColumn cursor, Timing timing, CursorWindow stored) {
    this.cursor = cursor;
    this.timing = timing;
    this.floor = stored.floor();
    this.top = stored.top();
    this.sighting = stored.sighting();
    this.now = timing.startedAt().getEpochSecond() * CursorColumn.MICROS_PER_SECOND;
    ZoneId zone = timing.zone();
    this.localNow =
        now
            + (zone == null
                ? -micros(MAX_BEHIND_UTC)
                : zone.getRules().getOffset(timing.startedAt()).getTotalSeconds()
                    * CursorColumn.MICROS_PER_SECOND);
  }

  public long floor() {
    return floor;
  }

  long top() {
    return top;
  }

  /**
   * Sets the floor of a table that nothing was read from, so that its old rows need not be
   * remembered.
   */
  public void start() throws SQLException {
    long highest = cursor.highest();
    floor = highest == CursorColumn.UNSET ? CursorColumn.LOWEST : settledBelow(highest);
    top = isFuture(highest) ? CursorColumn.LOWEST : highest;
  }

  /** What has happened to the highest cursor of a table. */
  public enum Retreat {
    NONE,
    /** The table has no row with a cursor. */
    EMPTIED,
    /** Its highest rows were deleted, or its cursor has started again. */
    BELOW_FLOOR
  }

  /**
   * Lowers the floor to just above the table's highest cursor, since any row that appears there is
   * new.
   */
  public Retreat followRetreat() throws SQLException {
    long highest = cursor.highest();
    if (highest >= top) {
      return Retreat.NONE;
    }
    top = highest;
    sighting = null;
    if (highest >= floor) {
      return Retreat.NONE;
    }
    floor = highest == CursorColumn.LOWEST ? highest : highest + 1;
    return highest == CursorColumn.LOWEST ? Retreat.EMPTIED : Retreat.BELOW_FLOOR;
  }

  /** A row that is dated in the future says nothing about the rows below it. */
  boolean isFuture(long ordinal) {
    return ordinal == CursorColumn.UNSET
        || (cursor.form() != CursorColumn.Form.NUMBER && ordinal > now + micros(MAX_AHEAD_OF_UTC));
  }

  /** Notes a row of the snapshot, and returns whether it has the highest cursor so far. */
  boolean see(long ordinal) {
    if (ordinal <= top || isFuture(ordinal)) {
      return false;
    }
    top = ordinal;
    return true;
  }

  /**
   * Raises the floor. The snapshot's scan must cover the whole table, from the floor that it
   * started with.
   */
  void raise() {
    floor = Math.max(floor, settledBelow(top));
    if (sighting != null && hasMatured(sighting) && sighting.top() != CursorColumn.LOWEST) {
      // The rows that share the highest number or date stay open, since more may join them.
      floor =
          Math.max(
              floor,
              switch (requireNonNull(cursor.form())) {
                case NUMBER -> sighting.top();
                case DATE -> Math.min(sighting.top(), settledBelow(Long.MAX_VALUE));
                case CLOCK, INSTANT ->
                    Math.min(
                        sighting.top() + 1, settledBelow(Long.MAX_VALUE) - micros(LONGEST_TICK));
              });
    }
  }

  /**
   * Returns the window after a scan. {@code sawAll} says whether the scan covered the whole table.
   */
  CursorWindow toWindow(List<CursorWindow.Chunk> chunks, boolean sawAll) {
    boolean isSpent = sighting == null || (hasMatured(sighting) && sighting.top() != top);
    return new CursorWindow(
        floor,
        top,
        cursor.form(),
        sawAll && isSpent ? new CursorWindow.Sighting(top, timing.clock().instant()) : sighting,
        chunks);
  }

  private boolean hasMatured(CursorWindow.Sighting seen) {
    return !seen.at().plus(timing.late()).isAfter(timing.startedAt());
  }

  /**
   * Returns the ordinal below which no row can still commit, if the table holds this one. A number
   * says nothing about that.
   */
  private long settledBelow(long ordinal) {
    CursorColumn.Form form = cursor.form();
    if (form == null || form == CursorColumn.Form.NUMBER || ordinal == CursorColumn.LOWEST) {
      return CursorColumn.LOWEST;
    }
    // A clock may be put back an hour, and a date stays the same for a day.
    long hours =
        switch (form) {
          case DATE -> 25;
          case CLOCK -> 1;
          default -> 0;
        };
    return Math.min(ordinal, form == CursorColumn.Form.INSTANT ? now : localNow)
        - micros(timing.late().plusHours(hours));
  }

  private static long micros(Duration duration) {
    return duration.toMillis() * 1000;
  }
}
