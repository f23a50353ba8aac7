package dev.txn.engine.support;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses and formats durations in the notation of the pipeline file. */
public final class Durations {
  private static final Pattern PART = Pattern.compile("(\\d{1,9})(ms|s|m|h|d)");
  private static final List<Map.Entry<String, Duration>> UNITS =
      List.of(
          Map.entry("d", Duration.ofDays(1)),
          Map.entry("h", Duration.ofHours(1)),
          Map.entry("m", Duration.ofMinutes(1)),
          Map.entry("s", Duration.ofSeconds(1)),
          Map.entry("ms", Duration.ofMillis(1)));

  private Durations() {}

  /** Reads one or more whole numbers with units, such as {@code 90s} or {@code 1h30m}. */
  public static Duration parse(String text) {
    if (text.equals("0")) {
      return Duration.ZERO;
    }
    Duration total = Duration.ZERO;
    Matcher part = PART.matcher(text);
    int at = 0;
    do {
      if (!part.region(at, text.length()).lookingAt()) {
        throw new IllegalArgumentException("a duration such as 500ms, 90s, 5m, 1h or 7d");
      }
      for (Map.Entry<String, Duration> unit : UNITS) {
        if (unit.getKey().equals(part.group(2))) {
          total = total.plus(unit.getValue().multipliedBy(Long.parseLong(part.group(1))));
        }
      }
      at = part.end();
    } while (at < text.length());
    return total;
  }

  /** Writes a duration in the largest unit that divides it. */
  public static String format(Duration duration) {
    long millis = duration.toMillis();
    for (Map.Entry<String, Duration> unit : UNITS) {
      long size = unit.getValue().toMillis();
      if (millis >= size && millis % size == 0) {
        return millis / size + unit.getKey();
      }
    }
    return "0s";
  }
}
