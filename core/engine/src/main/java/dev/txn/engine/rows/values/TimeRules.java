package dev.txn.engine.rows.values;

import dev.txn.api.rows.DataType;
import dev.txn.engine.pipeline.Notation;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * Supplies what a written time lacks, and drops what it has too much of, as far as the user has
 * allowed. Times are microseconds since 1970.
 *
 * @param clock the transaction's clock, which gives a year to a date without one; null where there
 *     is none, as in a lookup
 */
public record TimeRules(Notation notation, @Nullable Instant clock) {
  public static final TimeRules PLAIN = new TimeRules(Notation.PLAIN, null);
  static final long MICROS_PER_SECOND = 1_000_000;

  /** The 29th of February can be eight years ago. */
  private static final int MAX_YEARS_BACK = 8;

  /**
   * Reads a value that has no year as if it were in the given one; empty if that year has no such
   * day.
   */
  interface InYear {
    Optional<LocalDateTime> read(int year) throws BadValueException;
  }

  /**
   * Returns the latest year in which the value is not after the clock. A day of leeway covers every
   * time zone.
   */
  OptionalInt findYear(InYear value) throws BadValueException {
    if (clock == null) {
      throw new BadValueException("has no year, and only a transaction's clock can give one");
    }
    LocalDateTime latest = LocalDateTime.ofInstant(clock, ZoneOffset.UTC).plusDays(1);
    for (int year = latest.getYear(); year >= latest.getYear() - MAX_YEARS_BACK; year--) {
      if (value.read(year).filter(time -> !time.isAfter(latest)).isPresent()) {
        return OptionalInt.of(year);
      }
    }
    return OptionalInt.empty();
  }

  /** Returns the instant at which the clocks of {@code zone} showed this time. */
  long toInstant(long local) throws BadValueException {
    ZoneId zone = notation.zone();
    if (zone == null) {
      throw new BadValueException(
          "has no offset from UTC; the type timestamp would take it as it is, or set \"zone\"");
    }
    LocalDateTime time =
        LocalDateTime.ofEpochSecond(Math.floorDiv(local, MICROS_PER_SECOND), 0, ZoneOffset.UTC);
    ZoneOffsetTransition change = zone.getRules().getTransition(time);
    int offset =
        change == null
            ? zone.getRules().getOffset(time).getTotalSeconds()
            : chooseOffset(change, zone);
    return IsoTimeParser.requireYearInRange(local - offset * MICROS_PER_SECOND);
  }

  /** Called for a value with digits past the precision of its type, before they are dropped. */
  void requireRounding(DataType type) throws BadValueException {
    if (notation.round() == null) {
      throw new BadValueException(
          "is finer than a "
              + (type.hasNanoseconds() ? "nanosecond" : "microsecond")
              + "; varchar would keep it, and \"round: down\" drops the"
              + " further digits");
    }
  }

  private int chooseOffset(ZoneOffsetTransition change, ZoneId zone) throws BadValueException {
    if (notation.ambiguous() == null) {
      throw new BadValueException(
          "is "
              + (change.isGap() ? "skipped" : "repeated")
              + " by a clock change in "
              + zone
              + "; set \"ambiguous\" to earlier or later");
    }
    int before = change.getOffsetBefore().getTotalSeconds();
    int after = change.getOffsetAfter().getTotalSeconds();
    // The larger offset gives the earlier instant.
    return notation.ambiguous() == Notation.Ambiguous.EARLIER
        ? Math.max(before, after)
        : Math.min(before, after);
  }
}
