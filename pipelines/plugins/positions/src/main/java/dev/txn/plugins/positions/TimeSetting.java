package dev.txn.plugins.positions;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import org.jspecify.annotations.Nullable;

/**
 * A point in time as a user writes it in a setting. Without an offset, it is a wall-clock time in a
 * zone that the caller supplies.
 */
public record TimeSetting(LocalDateTime localTime, @Nullable ZoneOffset offset) {
  /** Reads a date, or a date and time with or without an offset. */
  public static TimeSetting parse(String text) {
    String iso = text.contains(":") ? text.replaceFirst(" ", "T") : text + "T00:00";
    try {
      TemporalAccessor parsed = DateTimeFormatter.ISO_DATE_TIME.parse(iso);
      // Truncate to microseconds, SQL's precision, so that SQL and the emitter see the same window.
      return new TimeSetting(
          LocalDateTime.from(parsed).truncatedTo(ChronoUnit.MICROS),
          parsed.query(TemporalQueries.offset()));
    } catch (DateTimeException e) {
      throw new IllegalArgumentException(
          "a time such as 2026-01-31, 2026-01-31T08:00 or 2026-01-31T08:00:00Z", e);
    }
  }

  Instant instantIn(ZoneId zone) {
    return localTime.atZone(offset == null ? zone : offset).toInstant();
  }

  LocalDateTime localTimeIn(ZoneId zone) {
    return offset == null ? localTime : LocalDateTime.ofInstant(instantIn(zone), zone);
  }
}
