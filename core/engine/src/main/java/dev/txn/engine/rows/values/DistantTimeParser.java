package dev.txn.engine.rows.values;

import dev.txn.api.rows.DataType;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Parses the dates and times that a database holds and ISO 8601 cannot write, as PostgreSQL prints
 * them: infinities, years before 1 and after 9999, and offsets that have seconds.
 */
public final class DistantTimeParser {
  /** Stands for {@code infinity} in a chunk, and its negative for {@code -infinity}. */
  public static final long INFINITY = Long.MAX_VALUE;

  /** The same for a date. */
  public static final long INFINITE_DAYS = Integer.MAX_VALUE;

  private static final long MICROS_PER_DAY = 86_400 * TimeRules.MICROS_PER_SECOND;
  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4,7})-(\\d\\d)-(\\d\\d)(?:["
              + " T](\\d\\d:\\d\\d:\\d\\d(?:\\.\\d{1,6})?)(Z|[-+]\\d\\d(?::\\d\\d){0,2})?)?( BC)?");

  /** DuckDB cannot compute with times in the last days of its range. */
  private static final int MAX_TIMESTAMP_YEAR = 294_246;

  private static final int MAX_DATE_YEAR = 5_881_579;
  private static final int MAX_YEAR_BC = 9999;

  private DistantTimeParser() {}

  /** Returns the number that a chunk holds for the value; empty if it is none of the type's. */
  public static OptionalLong read(String text, DataType type) {
    if (type == DataType.TIME) {
      return OptionalLong.empty();
    } else if (text.equals("infinity") || text.equals("-infinity")) {
      long infinity = type == DataType.DATE ? INFINITE_DAYS : INFINITY;
      return OptionalLong.of(text.startsWith("-") ? -infinity : infinity);
    }
    Matcher parts = TIME.matcher(text);
    if (type == DataType.TIMESTAMP_NS
        || !parts.matches()
        || (parts.group(4) == null) != (type == DataType.DATE)
        || (parts.group(5) != null) != type.hasZone()) {
      return OptionalLong.empty();
    }
    int year = Integer.parseInt(parts.group(1));
    boolean isBc = parts.group(6) != null;
    int lastYear = type == DataType.DATE ? MAX_DATE_YEAR : MAX_TIMESTAMP_YEAR;
    if (year == 0 || year > (isBc ? MAX_YEAR_BC : lastYear)) {
      return OptionalLong.empty();
    }
    try {
      long days =
          LocalDate.of(
                  isBc ? 1 - year : year,
                  Integer.parseInt(parts.group(2)),
                  Integer.parseInt(parts.group(3)))
              .toEpochDay();
      if (type == DataType.DATE) {
        return OptionalLong.of(days);
      }
      long offset = type.hasZone() ? ZoneOffset.of(parts.group(5)).getTotalSeconds() : 0;
      return OptionalLong.of(
          days * MICROS_PER_DAY
              + LocalTime.parse(parts.group(4)).toNanoOfDay() / 1000
              - offset * TimeRules.MICROS_PER_SECOND);
    } catch (DateTimeException e) {
      return OptionalLong.empty();
    }
  }
}
