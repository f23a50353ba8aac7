package dev.txn.engine.rows.values;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.DataType;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.format.SignStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads dates or times by one pattern in the syntax of strptime, such as {@code %d.%m.%Y}. */
final class StrptimePattern {
  private static final String NUMERIC = "YymdeHIMSfj";
  private static final Pattern TOKEN = Pattern.compile("%-?(.)|(.)", Pattern.DOTALL);

  private final List<MatchResult> tokens;
  private final String directives;
  private final DataType type;
  private final TimeRules rules;

  /**
   * A formatter for each year that was tried in place of a missing one; for 0, with no such year.
   */
  private final Map<Integer, DateTimeFormatter> formatters = new HashMap<>();

  StrptimePattern(String pattern, DataType type, TimeRules rules) {
    this.tokens =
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
    this.directives =
        tokens.stream().map(token -> requireNonNullElse(token.group(1), "")).collect(joining());
    this.type = type;
    this.rules = rules;
    requireSuitsType(pattern);
    formatters.put(0, compile(0));
  }

  /** Returns the value as {@link TimePatternParser#read} does; empty if the text does not fit. */
  OptionalLong read(String text) throws BadValueException {
    OptionalInt year =
        has("Yys") || type == DataType.TIME
            ? OptionalInt.of(0)
            : rules.findYear(
                each ->
                    parse(text, each)
                        .filter(time -> time.isSupported(ChronoField.NANO_OF_DAY))
                        .map(LocalDateTime::from));
    TemporalAccessor parsed = year.isEmpty() ? null : parse(text, year.getAsInt()).orElse(null);
    if (parsed == null) {
      return OptionalLong.empty();
    }
    try {
      if (type == DataType.DATE) {
        return OptionalLong.of(LocalDate.from(parsed).toEpochDay());
      } else if (type == DataType.TIME) {
        long nanos = LocalTime.from(parsed).toNanoOfDay();
        if (nanos % 1000 != 0) {
          rules.requireRounding(type);
        }
        return OptionalLong.of(nanos / 1000);
      }
      Instant instant =
          has("zs") ? Instant.from(parsed) : LocalDateTime.from(parsed).toInstant(ZoneOffset.UTC);
      if (type == DataType.TIMESTAMP_NS) {
        return OptionalLong.of(
            IsoTimeParser.nanosOf(
                instant.getEpochSecond() * TimeRules.MICROS_PER_SECOND + instant.getNano() / 1000,
                instant.getNano() % 1000));
      } else if (instant.getNano() % 1000 != 0) {
        rules.requireRounding(type);
      }
      long micros =
          IsoTimeParser.requireYearInRange(
              instant.getEpochSecond() * TimeRules.MICROS_PER_SECOND + instant.getNano() / 1000);
      return OptionalLong.of(
          type == DataType.TIMESTAMPTZ && !has("zs") ? rules.toInstant(micros) : micros);
    } catch (DateTimeException e) {
      return OptionalLong.empty();
    }
  }

  private Optional<TemporalAccessor> parse(String text, int year) {
    try {
      return Optional.of(formatters.computeIfAbsent(year, this::compile).parse(text));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  private DateTimeFormatter compile(int year) {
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
    if (year != 0) {
      builder.parseDefaulting(ChronoField.YEAR, year);
    }
    if (!has("HIs")) {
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

  private void requireSuitsType(String pattern) {
    boolean hasDate = has("j") || (has("mbB") && has("de"));
    String misfit = null;
    if (type == DataType.TIME && (!has("HI") || has("YymdejbBaAsz"))) {
      misfit = "needs an hour for the type time, and no date or offset, which a time would drop";
    } else if (type != DataType.TIME && !hasDate && !has("s")) {
      misfit = "needs a year, a month and a day; only the year may be left out";
    } else if (type == DataType.TIMESTAMPTZ
        ? !has("zs") && rules.notation().zone() == null
        : has("zs")) {
      misfit =
          "must have %z or %s for timestamptz, and for no other type; without them, timestamptz"
              + " needs a \"zone\"";
    } else if (type == DataType.DATE && has("HIMSf")) {
      misfit = "has a time of day, which a date would drop";
    } else if (has("I") != has("p")) {
      misfit = "must have %I and %p together";
    }
    if (misfit != null) {
      throw new IllegalArgumentException("the format \"" + pattern + "\" " + misfit);
    }
  }

  private boolean has(String anyOf) {
    return anyOf.chars().anyMatch(c -> directives.indexOf(c) >= 0);
  }

  private static boolean isNumeric(List<MatchResult> tokens, int index) {
    return index >= 0
        && index < tokens.size()
        && tokens.get(index).group(1) != null
        && NUMERIC.contains(tokens.get(index).group(1));
  }
}
