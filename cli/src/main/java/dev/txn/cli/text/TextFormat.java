package dev.txn.cli.text;

import static java.util.stream.Collectors.joining;

import dev.txn.engine.operation.session.ColumnView;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Formats numbers, times and untrusted text for display. */
public final class TextFormat {
  private TextFormat() {}

  public static String number(long value) {
    return String.format(Locale.ROOT, "%,d", value);
  }

  public static String count(long value, String noun) {
    return number(value) + " " + noun + (value == 1 ? "" : "s");
  }

  public static String records(long good, long rejected) {
    return count(good, "record") + (rejected == 0 ? "" : ", " + number(rejected) + " rejected");
  }

  /** Returns the text that follows a count of records if duplicates were dropped. */
  public static String duplicates(long dropped) {
    return dropped == 0 ? "" : "; " + count(dropped, "duplicate") + " dropped";
  }

  /**
   * Returns the target as a shell argument with a leading space, for a hint that suggests the next
   * command.
   */
  public static String targetArgument(@Nullable Path target) {
    String text = String.valueOf(target);
    return target == null
        ? ""
        : " " + (text.matches("[\\w./-]+") ? text : "'" + text.replace("'", "'\\''") + "'");
  }

  public static String columns(List<ColumnView> columns) {
    return columns.stream()
            .map(column -> column.name() + " " + column.type())
            .collect(joining(", "))
        + (columns.stream().anyMatch(ColumnView::guessed) ? " (guessed)" : "");
  }

  /** Formats a name and a value as a report line, padded so that the values line up. */
  public static String field(String name, String value) {
    return String.format(Locale.ROOT, "%-15s %s", name, value);
  }

  public static String time(Instant instant) {
    return instant.truncatedTo(ChronoUnit.SECONDS).toString();
  }

  /** Formats a duration in its two largest units, such as 1h 5m. */
  public static String duration(Duration span) {
    if (span.toDays() > 0) {
      return span.toDays() + "d " + span.toHoursPart() + "h";
    } else if (span.toHours() > 0) {
      return span.toHours() + "h " + span.toMinutesPart() + "m";
    } else if (span.toMinutes() > 0) {
      return span.toMinutes() + "m " + span.toSecondsPart() + "s";
    }
    return span.toSeconds() > 0 ? span.toSeconds() + "s" : Math.max(0, span.toMillis()) + "ms";
  }

  /**
   * Draws a sparkline: one bar for each value, scaled to the greatest. Only zero gets the lowest
   * bar.
   */
  public static String sparkline(List<Long> values) {
    String heights = "▁▂▃▄▅▆▇█";
    double greatest = values.stream().mapToLong(Long::longValue).max().orElse(0);
    return values.stream()
        .map(
            value ->
                String.valueOf(
                    heights.charAt(
                        value <= 0
                            ? 0
                            : (int) Math.ceil(value / greatest * (heights.length() - 1)))))
        .collect(joining());
  }

  public static String shortened(String text, int length) {
    return text.codePointCount(0, text.length()) <= length
        ? text
        : text.substring(0, text.offsetByCodePoints(0, length - 3)) + "...";
  }

  /**
   * Escapes, as JSON does, the characters that a terminal would interpret, or that would reorder or
   * break a line.
   */
  public static String escapeControls(String text) {
    StringBuilder safe = new StringBuilder(text.length());
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c == '\n') {
        safe.append("\\n");
      } else if (Character.isISOControl(c)
          || (c >= 0x2028 && c <= 0x202E)
          || (c >= 0x2066 && c <= 0x2069)) {
        safe.append("\\u").append(HexFormat.of().toHexDigits(c));
      } else {
        safe.append(c);
      }
    }
    return safe.toString();
  }

  /** A stream's key, to follow its name; nothing if it has none. */
  public static String key(List<String> columns) {
    return columns.isEmpty() ? "" : " (key " + String.join(", ", columns) + ")";
  }
}
