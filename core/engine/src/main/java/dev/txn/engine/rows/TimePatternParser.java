package dev.txn.engine.rows;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.ColumnType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Parses dates and times by a column's strptime patterns. It refuses a value that two patterns read
 * differently.
 */
public final class TimePatternParser {
  private static final String NUMERIC = "YymdeHIMSfj";
  private static final Pattern TOKEN = Pattern.compile("%-?(.)|(.)", Pattern.DOTALL);

  private final List<String> patterns;
  private final List<DateTimeFormatter> formatters;
  private final ColumnType.Kind kind;

  TimePatternParser(List<String> patterns, ColumnType.Kind kind) {
    this.patterns = patterns;
    this.formatters = patterns.stream().map(pattern -> compile(pattern, kind)).toList();
    this.kind = kind;
  }

  /**
   * Throws {@link IllegalArgumentException}, with the reason, unless the patterns suit the type.
   */
  public static void check(List<String> patterns, ColumnType.Kind kind) {
    patterns.forEach(pattern -> compile(pattern, kind));
  }

  /** The value as a {@link Chunk} holds it. */
  long read(String text) throws BadValueException {
    int matching = -1;
    long value = 0;
    for (int i = 0; i < formatters.size(); i++) {
      OptionalLong reading = read(text, formatters.get(i));
      if (reading.isPresent() && matching >= 0 && reading.getAsLong() != value) {
        throw new BadValueException(
            "means one thing as " + patterns.get(matching) + " and another as " + patterns.get(i));
      } else if (reading.isPresent()) {
        matching = i;
        value = reading.getAsLong();
      }
    }
    if (matching < 0) {
      throw new BadValueException("does not fit its format " + String.join(" or ", patterns));
    }
    return value;
  }

  private OptionalLong read(String text, DateTimeFormatter formatter) throws BadValueException {
    try {
      TemporalAccessor parsed = formatter.parse(text);
      if (kind == ColumnType.Kind.DATE) {
        return OptionalLong.of(LocalDate.from(parsed).toEpochDay());
      }
      Instant instant =
          kind == ColumnType.Kind.TIMESTAMPTZ
              ? Instant.from(parsed)
              : LocalDateTime.from(parsed).toInstant(ZoneOffset.UTC);
      if (instant.getNano() % 1000 != 0) {
        throw new BadValueException("is finer than a microsecond; varchar would keep it");
      }
      return OptionalLong.of(
          IsoTimeParser.requireYearInRange(
              instant.getEpochSecond() * 1_000_000 + instant.getNano() / 1000));
    } catch (DateTimeException e) {
      return OptionalLong.empty();
    }
  }

  private static DateTimeFormatter compile(String pattern, ColumnType.Kind kind) {
    List<MatchResult> tokens =
        TOKEN
            .matcher(pattern)
            .results()
            .flatMap(
                token ->
                    switch (token.group()) {
                      case "%F", "%-F" -> TOKEN.matcher("%Y-%m-%d").results();
                      case "%T", "%-T" -> TOKEN.matcher("%H:%M:%S").results();
                      default -> Stream.of(token);
                    })
            .toList();
    String directives =
        tokens.stream().map(token -> requireNonNullElse(token.group(1), "")).collect(joining());
    requirePatternSuitsType(pattern, directives, kind);
    DateTimeFormatterBuilder builder = new DateTimeFormatterBuilder().parseCaseInsensitive();
    for (int i = 0; i < tokens.size(); i++) {
      if (tokens.get(i).group(1) == null) {
        builder.appendLiteral(tokens.get(i).group());
      } else {
        // A number may omit its leading zero only if no other number directly adjoins it.
        append(
            builder,
            tokens.get(i).group(1).charAt(0),
            isNumeric(tokens, i - 1) || isNumeric(tokens, i + 1) ? 2 : 1);
      }
    }
    if (!has(directives, "HIs")) {
      builder.parseDefaulting(ChronoField.HOUR_OF_DAY, 0);
    }
    return builder.toFormatter(Locale.ENGLISH).withResolverStyle(ResolverStyle.STRICT);
  }

  private static void append(DateTimeFormatterBuilder builder, char directive, int leastDigits) {
    ChronoField twoDigits =
        switch (directive) {
          case 'm' -> ChronoField.MONTH_OF_YEAR;
          case 'd', 'e' -> ChronoField.DAY_OF_MONTH;
          case 'H' -> ChronoField.HOUR_OF_DAY;
          case 'I' -> ChronoField.CLOCK_HOUR_OF_AMPM;
          case 'M' -> ChronoField.MINUTE_OF_HOUR;
          case 'S' -> ChronoField.SECOND_OF_MINUTE;
          default -> null;
        };
    if (twoDigits != null) {
      builder
          .appendPattern(directive == 'e' ? "[ ]" : "")
          .appendValue(twoDigits, leastDigits, 2, SignStyle.NOT_NEGATIVE);
      return;
    }
    switch (directive) {
      case 'Y' -> builder.appendValue(ChronoField.YEAR, 4);
      case 'y' -> builder.appendValueReduced(ChronoField.YEAR, 2, 2, 1969);
      case 'j' -> builder.appendValue(ChronoField.DAY_OF_YEAR, 3);
      case 'f' -> builder.appendFraction(ChronoField.NANO_OF_SECOND, 1, 9, false);
      case 's' -> builder.appendValue(ChronoField.INSTANT_SECONDS, 1, 12, SignStyle.NORMAL);
      case 'b' -> builder.appendPattern("MMM");
      case 'B' -> builder.appendPattern("MMMM");
      case 'a' -> builder.appendPattern("EEE");
      case 'A' -> builder.appendPattern("EEEE");
      case 'p' -> builder.appendPattern("a");
      case 'z' -> builder.appendPattern("[XXX][XX][X]");
      case '%' -> builder.appendLiteral('%');
      default -> throw new IllegalArgumentException("a format cannot have %" + directive);
    }
  }

  private static void requirePatternSuitsType(
      String pattern, String directives, ColumnType.Kind kind) {
    boolean hasDate =
        has(directives, "Yy")
            && (has(directives, "j") || (has(directives, "mbB") && has(directives, "de")));
    String misfit = null;
    if (!EnumSet.of(ColumnType.Kind.DATE, ColumnType.Kind.TIMESTAMP, ColumnType.Kind.TIMESTAMPTZ)
        .contains(kind)) {
      misfit = "is only for the types date, timestamp and timestamptz";
    } else if (!hasDate && !has(directives, "s")) {
      misfit = "needs a year, a month and a day";
    } else if (has(directives, "zs") != (kind == ColumnType.Kind.TIMESTAMPTZ)) {
      misfit = "must have %z or %s for timestamptz, and for no other type";
    } else if (kind == ColumnType.Kind.DATE && has(directives, "HIMSf")) {
      misfit = "has a time of day, which a date would drop";
    } else if (has(directives, "I") != has(directives, "p")) {
      misfit = "must have %I and %p together";
    }
    if (misfit != null) {
      throw new IllegalArgumentException("the format \"" + pattern + "\" " + misfit);
    }
  }

  private static boolean has(String directives, String anyOf) {
    return anyOf.chars().anyMatch(c -> directives.indexOf(c) >= 0);
  }

  private static boolean isNumeric(List<MatchResult> tokens, int index) {
    return index >= 0
        && index < tokens.size()
        && tokens.get(index).group(1) != null
        && NUMERIC.contains(tokens.get(index).group(1));
  }
}
