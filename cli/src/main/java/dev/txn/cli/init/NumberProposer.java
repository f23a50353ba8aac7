package dev.txn.cli.init;

import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.engine.pipeline.Notation;
import dev.txn.engine.rows.TypeGuesser;
import dev.txn.engine.rows.values.BadValueException;
import dev.txn.engine.rows.values.NumberMarks;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Currency;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the marks and the currency with which a column of text holds numbers. It proposes them only
 * if no other reading is as likely.
 */
final class NumberProposer {
  private static final Pattern CURRENCY =
      Pattern.compile("[A-Z]{0,2}\\p{Sc}|(?<!\\p{L})(?:[A-Z]{3}|kr\\.?|zł|Kč|Ft|Fr\\.)(?!\\p{L})");
  private static final int DIGITS = 18;
  private static final int MAX_DIGITS = 38;

  /** The decimal mark that the columns show beyond doubt, if they agree on one. */
  private final Optional<Character> usualDecimal;

  /** The marks that group thousands in such columns. */
  private final Set<String> usualThousands = new HashSet<>();

  /**
   * One way to read a column, and the plain numbers that it gives. {@code thousands} is empty for
   * none.
   */
  private record Reading(char decimal, String thousands, List<String> numbers) {}

  NumberProposer(List<List<String>> columns) {
    Set<Character> shown = new HashSet<>();
    for (List<String> values : columns) {
      List<Reading> readings = readingsOf(values, currencyOf(values));
      if (readings.size() == 1
          && readings.get(0).numbers().stream().anyMatch(number -> number.contains("."))) {
        shown.add(readings.get(0).decimal());
        usualThousands.add(readings.get(0).thousands());
      }
    }
    this.usualDecimal = shown.size() == 1 ? shown.stream().findFirst() : Optional.empty();
  }

  /**
   * Whether the values have points that may group thousands, as those of the table's other columns
   * do.
   */
  boolean doubtsPointsIn(List<String> values) {
    return usualDecimal.equals(Optional.of(',')) && readingsOf(values, null).size() > 1;
  }

  Optional<ProposedColumn> propose(ProposedColumn column, List<String> values, boolean hasMarkers) {
    // Brackets mean a negative amount only beside a currency, so a column that names none gets the
    // sign for any currency.
    boolean hasBrackets = values.stream().anyMatch(value -> value.matches("\\(.*[.,]\\d\\d\\)"));
    String currency = Optional.ofNullable(currencyOf(values)).orElse(hasBrackets ? "¤" : null);
    List<Reading> readings = readingsOf(values, currency);
    Optional<Character> decimal =
        usualDecimal.or(() -> likelyDecimal(values, currency, hasMarkers));
    List<Reading> likely =
        readings.size() < 2
            ? readings
            : readings.stream()
                .filter(each -> decimal.equals(Optional.of(each.decimal())))
                .toList();
    if (likely.size() != 1) {
      return readings.size() < 2
          ? Optional.empty()
          : Optional.of(
              column.doubting(
                  "it is kept as text, since the mark in "
                      + exampleOf(values)
                      + " may be a decimal mark or group thousands; declare a number type with"
                      + " \"decimal\" or \"thousands\""));
    }
    Reading reading = likely.get(0);
    boolean hasMarks =
        currency != null || !reading.thousands().isEmpty() || reading.decimal() == ',';
    boolean isPlain =
        !hasMarks
            && !hasMarkers
            && readings.size() == 1
            && values.stream().noneMatch(value -> value.contains("E+") || value.contains("e+"));
    if (isPlain || (currency == null && mayBeCode(reading))) {
      return Optional.empty();
    }
    return typeOf(reading.numbers(), hasMarks, currency != null)
        .map(type -> withMarks(column.as(type), reading, currency, readings.size() > 1))
        .map(
            proposed ->
                readings.size() > 1 && hasMarks
                    ? proposed.doubting(
                        exampleOf(values)
                            + " is read as "
                            + reading.numbers().get(values.indexOf(exampleOf(values)))
                            + "; if that is wrong, change its marks")
                    : proposed);
  }

  /** Digits in groups with nothing else about them may be a telephone number or an address. */
  private boolean mayBeCode(Reading reading) {
    boolean isUsualMark =
        reading.thousands().matches(",?")
            || usualThousands.contains(reading.thousands())
            || (reading.thousands().equals(".") && usualDecimal.equals(Optional.of(',')));
    return !isUsualMark && reading.numbers().stream().noneMatch(number -> number.contains("."));
  }

  /**
   * Dollars and pounds have a decimal point, and so has a column that only its markers of NULL kept
   * from being guessed as numbers.
   */
  private static Optional<Character> likelyDecimal(
      List<String> values, @Nullable String currency, boolean hasMarkers) {
    boolean isPoint =
        "$".equals(currency)
            || "£".equals(currency)
            || (hasMarkers && values.stream().noneMatch(value -> value.contains(",")));
    return isPoint ? Optional.of('.') : Optional.empty();
  }

  private static ProposedColumn withMarks(
      ProposedColumn column, Reading reading, @Nullable String currency, boolean isInDoubt) {
    ProposedColumn marked = column;
    if (!reading.thousands().isEmpty() || currency != null) {
      // A later, larger amount will have groups, even if the sample has none.
      String usual = reading.decimal() == '.' ? "," : ".";
      boolean isKnown =
          !reading.thousands().isEmpty()
              || reading.numbers().stream().anyMatch(number -> number.contains("."));
      marked =
          isKnown
              ? marked.with(
                  "thousands",
                  YamlText.value(reading.thousands().isEmpty() ? usual : reading.thousands()))
              : marked;
    }
    if ((reading.decimal() == ',' || isInDoubt)
        && !marked.settings().getOrDefault("thousands", "").matches("\"[.,]\"")) {
      marked = marked.with("decimal", YamlText.value(String.valueOf(reading.decimal())));
    }
    if (currency == null) {
      return marked;
    }
    return marked
        .with("currency", YamlText.value(currency))
        .noting(currency.equals("¤") ? "with any currency, an amount in brackets is negative" : "");
  }

  private static Optional<ColumnType> typeOf(
      List<String> numbers, boolean hasMarks, boolean isMoney) {
    int scale =
        Math.max(
            isMoney ? 2 : 0,
            numbers.stream().mapToInt(number -> new BigDecimal(number).scale()).max().orElse(0));
    if (hasMarks && scale > 0 && numbers.stream().noneMatch(number -> number.matches(".*[eE].*"))) {
      int digits = numbers.stream().mapToInt(String::length).max().orElse(0) + scale;
      return digits > MAX_DIGITS
          ? Optional.empty()
          : Optional.of(
              new ColumnType(
                  ColumnType.Kind.DECIMAL, digits < DIGITS ? DIGITS : MAX_DIGITS, scale));
    }
    TypeGuesser guesser = new TypeGuesser();
    numbers.forEach(number -> guesser.add(FieldKind.LITERAL, number));
    return Optional.of(guesser.type()).filter(type -> type.dataType().isNumber());
  }

  /**
   * Returns every way to read all the values, leaving out each way that gives the same numbers as a
   * plainer one.
   */
  private static List<Reading> readingsOf(List<String> values, @Nullable String currency) {
    Map<List<String>, Reading> byNumbers = new LinkedHashMap<>();
    for (String thousands : List.of("", ",", ".", " ", "'")) {
      for (char decimal : new char[] {'.', ','}) {
        if (thousands.indexOf(decimal) < 0) {
          read(values, decimal, thousands, currency)
              .ifPresent(
                  numbers ->
                      byNumbers.putIfAbsent(numbers, new Reading(decimal, thousands, numbers)));
        }
      }
    }
    return values.isEmpty() ? List.of() : List.copyOf(byNumbers.values());
  }

  private static Optional<List<String>> read(
      List<String> values, char decimal, String thousands, @Nullable String currency) {
    NumberMarks marks =
        new NumberMarks(
            new Notation(
                null,
                new Notation.DecimalMark(decimal),
                thousands.isEmpty() ? null : Notation.ThousandsMark.parse(thousands),
                currency,
                null,
                null,
                null));
    List<String> numbers = new ArrayList<>();
    try {
      for (String value : values) {
        String plain = marks.toPlain(value.strip());
        if (!plain.matches("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]\\d\\d?)?")) {
          return Optional.empty();
        }
        numbers.add(plain);
      }
      return Optional.of(numbers);
    } catch (BadValueException e) {
      return Optional.empty();
    }
  }

  /**
   * The one currency that the values name. Amounts in several currencies are not numbers of one
   * kind.
   */
  private static @Nullable String currencyOf(List<String> values) {
    List<String> found =
        values.stream()
            .flatMap(value -> CURRENCY.matcher(value).results())
            .map(MatchResult::group)
            .distinct()
            .limit(2)
            .toList();
    if (found.size() != 1) {
      return null;
    }
    String sign = found.get(0);
    // A code such as TOP or ALL may also be the prefix of an id, which has no space and no
    // decimals.
    boolean isCode = sign.matches("[A-Z]{3}");
    return !isCode
            || (Currency.getAvailableCurrencies().stream()
                    .anyMatch(each -> each.getCurrencyCode().equals(sign))
                && values.stream().anyMatch(value -> value.matches(".*[ .,\\u00A0].*")))
        ? sign
        : null;
  }

  private static String exampleOf(List<String> values) {
    return values.stream()
        .filter(value -> value.matches(".*[.,].*"))
        .findFirst()
        .orElse(values.get(0));
  }
}
