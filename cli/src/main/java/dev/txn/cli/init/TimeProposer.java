package dev.txn.cli.init;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.ColumnType;
import dev.txn.engine.pipeline.Notation;
import dev.txn.engine.rows.values.BadValueException;
import dev.txn.engine.rows.values.IsoTimeParser;
import dev.txn.engine.rows.values.TimePatternParser;
import dev.txn.engine.rows.values.TimeRules;
import dev.txn.engine.support.Ticker;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the format in which a column holds dates or times. It proposes one only if no other format
 * reads the values differently.
 */
final class TimeProposer {
  private static final ColumnType TIMESTAMPTZ = ColumnType.of(ColumnType.Kind.TIMESTAMPTZ);
  private static final List<String> DATES =
      List.of(
          "%Y-%m-%d",
          "%Y/%m/%d",
          "%Y.%m.%d",
          "%d.%m.%Y",
          "%d/%m/%Y",
          "%m/%d/%Y",
          "%d-%m-%Y",
          "%m-%d-%Y",
          "%d %b %Y",
          "%d-%b-%Y",
          "%d %B %Y",
          "%b %d, %Y",
          "%B %d, %Y",
          "%b %d %Y",
          "%a, %d %b %Y");
  private static final List<String> TIMES_OF_DAY =
      List.of(
          "", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p", " %H:%M:%S %z");
  private static final List<String> OTHER_FORMATS =
      List.of("%d/%b/%Y:%H:%M:%S %z", "%b %e %H:%M:%S");
  static final Pattern LIKE_A_TIME = Pattern.compile("\\d{1,4}([-/.])\\d\\d?\\1\\d{2,4}([ T].*)?");
  private static final Pattern NAME_OF_A_TIME =
      Pattern.compile(
          "(?i)(.*[^a-z])?(t|ts|at|when|ms|us|ns|millis|micros|nanos|since|until)([^a-z].*)?|.*(time|date|stamp|epoch|created|updated|modified|(?-i:[a-z]At$)).*");

  /**
   * The seconds since 1970 from 2001 to 2099. In this range, the number of digits shows the unit.
   */
  private static final BigDecimal FIRST_SECOND = BigDecimal.valueOf(1_000_000_000L);

  private static final BigDecimal LAST_SECOND = BigDecimal.valueOf(4_100_000_000L);
  private static final List<String> EPOCH_UNITS =
      List.of("epoch_s", "epoch_ms", "epoch_us", "epoch_ns");

  /** The days from 1954 to 2064, as a spreadsheet counts them. */
  private static final Pattern SERIAL_DAY = Pattern.compile("[2-5]\\d{4}([.,]\\d+)?");

  private static final LocalDate SERIAL_DAY_ZERO = LocalDate.of(1899, 12, 30);
  private static final Pattern NAME_OF_A_DAY =
      Pattern.compile(
          "(?i).*(date|datum|fecha|day|stamp|created|updated|modified|[_"
              + " ](at|on))([^a-z].*)?|dob|due");

  private TimeProposer() {}

  private interface Parser {
    long parse(String value) throws BadValueException;
  }

  /**
   * Proposes a time for numbers that are plausible times since 1970, if the column's name says that
   * they are.
   */
  static Optional<ProposedColumn> fromEpoch(ProposedColumn column, List<String> values) {
    for (int i = 0; i < EPOCH_UNITS.size(); i++) {
      int digits = 3 * i;
      String unit = EPOCH_UNITS.get(i);
      if (values.stream()
          .allMatch(
              value ->
                  value.matches("\\d{10,19}(\\.\\d{1,9})?")
                      && isPlausible(new BigDecimal(value).movePointLeft(digits)))) {
        if (!NAME_OF_A_TIME.matcher(column.name()).matches()) {
          return Optional.of(
              column.noting("if these are times, declare timestamptz with format: " + unit));
        }
        ProposedColumn time =
            column
                .as(TIMESTAMPTZ)
                .with("format", unit)
                .noting(
                    "if "
                        + values.get(0)
                        + " is not a time, declare "
                        + column.type()
                        + " without a format");
        boolean isFiner =
            values.stream()
                .anyMatch(
                    value ->
                        new BigDecimal(value).movePointLeft(digits).stripTrailingZeros().scale()
                            > 6);
        return Optional.of(isFiner ? rounded(time) : time);
      }
    }
    return Optional.empty();
  }

  /** Points out numbers that may be dates which have lost their format in a spreadsheet. */
  static ProposedColumn explainSerialDays(ProposedColumn column, List<String> values) {
    if (values.isEmpty()
        || !NAME_OF_A_DAY.matcher(column.name()).matches()
        || !values.stream().allMatch(SERIAL_DAY.asMatchPredicate())) {
      return column;
    }
    return column.alsoDoubting(
        values.get(0)
            + " may be a spreadsheet's serial date, "
            + SERIAL_DAY_ZERO.plusDays(Long.parseLong(values.get(0).substring(0, 5)))
            + "; if so, convert it in \"sql\" with date '"
            + SERIAL_DAY_ZERO
            + "' + floor(\""
            + column.name().replace("\"", "\"\"")
            + "\")::integer");
  }

  static Optional<ProposedColumn> fromText(ProposedColumn column, List<String> values) {
    Optional<ProposedColumn> iso =
        asIso(column, values, Notation.PLAIN)
            .or(
                () ->
                    asIso(
                            column,
                            values,
                            new Notation(null, null, null, null, null, null, Notation.Round.DOWN))
                        .map(TimeProposer::rounded));
    if (iso.isPresent() || !values.get(0).matches(".*\\d.*\\d.*")) {
      return iso;
    }
    Map<List<Long>, String> formatByTimes = new LinkedHashMap<>();
    Stream.concat(
            DATES.stream().flatMap(date -> TIMES_OF_DAY.stream().map(time -> date + time)),
            OTHER_FORMATS.stream())
        .forEach(
            format -> {
              TimePatternParser parser =
                  new TimePatternParser(
                      List.of(format),
                      ColumnType.of(kindOf(format)).dataType(),
                      new TimeRules(Notation.PLAIN, Ticker.SYSTEM.now()));
              // Day and month may be swapped with no change in the sample, as on 01/01, but not in
              // later files.
              readAll(values, value -> parser.read(value.strip()))
                  .ifPresent(
                      times ->
                          formatByTimes.putIfAbsent(
                              format.matches("%m[/-].*") ? List.of() : times, format));
            });
    List<String> formats = List.copyOf(formatByTimes.values());
    if (formats.size() == 1) {
      return Optional.of(
          withZoneAdvice(
              column
                  .as(ColumnType.of(kindOf(formats.get(0))))
                  .with("format", YamlText.value(formats.get(0)))));
    } else if (formats.size() > 1) {
      return Optional.of(
          column.doubting(
              "it is kept as text, since "
                  + values.get(0)
                  + " may have the day or the month first; declare "
                  + ColumnType.of(kindOf(formats.get(0)))
                  + " with the format "
                  + formats.stream().map(YamlText::value).collect(joining(" or "))));
    }
    return Optional.of(
            column.noting(
                "such as "
                    + values.get(0)
                    + "; to convert it, declare date, timestamp or timestamptz, with a \"format\""
                    + " unless it is ISO 8601"))
        .filter(noted -> values.stream().allMatch(LIKE_A_TIME.asMatchPredicate()));
  }

  private static Optional<ProposedColumn> asIso(
      ProposedColumn column, List<String> values, Notation notation) {
    IsoTimeParser parser = new IsoTimeParser(new TimeRules(notation, null));
    boolean hasOnlyDays =
        values.stream().allMatch(value -> value.strip().length() == "2026-01-31".length());
    ColumnType.Kind withoutZone = hasOnlyDays ? ColumnType.Kind.DATE : ColumnType.Kind.TIMESTAMP;
    return Stream.of(false, true)
        .filter(
            zoned ->
                readAll(
                        values,
                        value -> {
                          byte[] text = value.strip().getBytes(UTF_8);
                          return parser.toTimestamp(text, 0, text.length, zoned);
                        })
                    .isPresent())
        .findFirst()
        .map(zoned -> withZoneAdvice(column.as(zoned ? TIMESTAMPTZ : ColumnType.of(withoutZone))));
  }

  private static ProposedColumn withZoneAdvice(ProposedColumn column) {
    return column.type().kind() == ColumnType.Kind.TIMESTAMP
        ? column.noting("for instants, declare timestamptz with the \"zone\" of these times")
        : column;
  }

  private static ProposedColumn rounded(ProposedColumn column) {
    return column
        .with("round", "down")
        .doubting(
            "\"round: down\" drops its digits past the microsecond; to keep them, declare varchar");
  }

  private static Optional<List<Long>> readAll(List<String> values, Parser parser) {
    List<Long> times = new ArrayList<>();
    try {
      for (String value : values) {
        times.add(parser.parse(value));
      }
      return Optional.of(times);
    } catch (BadValueException e) {
      return Optional.empty();
    }
  }

  private static ColumnType.Kind kindOf(String format) {
    if (format.contains("%z")) {
      return ColumnType.Kind.TIMESTAMPTZ;
    }
    return format.contains("%M") ? ColumnType.Kind.TIMESTAMP : ColumnType.Kind.DATE;
  }

  private static boolean isPlausible(BigDecimal seconds) {
    return seconds.compareTo(FIRST_SECOND) >= 0 && seconds.compareTo(LAST_SECOND) < 0;
  }
}
