package dev.txn.plugins.jdbc.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Builds the value checks for types that are specific to PostgreSQL. */
final class PostgresChecks {
  /** The driver reports a negative scale with this added. */
  private static final int NEGATIVE_SCALE_OFFSET = 2048;

  private static final int LARGEST_SCALE = 1000;

  /** Maps the smallest field of an interval type to a pattern for values with no smaller field. */
  private static final Map<String, String> INTERVALS =
      Map.of(
          "year", intervalOf("year", "0+:00(:00)?"),
          "month", intervalOf("year|mon|month", "0+:00(:00)?"),
          "day", intervalOf("year|mon|month|week|day", "0+:00(:00)?"),
          "hour", intervalOf("year|mon|month|week|day|hour", "\\d+:00(:00)?"),
          "minute", intervalOf("year|mon|month|week|day|hour|min|minute", "\\d+:\\d\\d(:00)?"));

  private PostgresChecks() {}

  static Optional<ValueCheck> of(TableColumn column, boolean hasDecimalPointInMoney) {
    return switch (column.typeName()) {
      case "money" -> hasDecimalPointInMoney ? Optional.empty() : Optional.of(ofLocalMoney(column));
      case "name" -> Optional.of(ofMaxBytes(PostgresTypes.MAX_NAME_BYTES, column));
      case "char" -> Optional.of(ofMaxBytes(1, column));
      case "numeric" ->
          column.scale() > LARGEST_SCALE ? Optional.of(ofNegativeScale(column)) : Optional.empty();
      case "interval" ->
          Optional.ofNullable(INTERVALS.get(column.definition().type().replaceAll(".* |\\[]", "")))
              .map(Pattern::compile)
              .map(
                  whole ->
                      ValueCheck.refusing(
                          column, whole.asMatchPredicate().negate(), "would round %s"));
      default -> Optional.empty();
    };
  }

  private static ValueCheck ofMaxBytes(int bytes, TableColumn column) {
    return ValueCheck.refusing(
        column, text -> text.getBytes(UTF_8).length > bytes, "is too short for the value");
  }

  /**
   * Refuses an amount with a decimal point: a German server reads 1.25 as 125, and a Japanese
   * server as 1.
   */
  private static ValueCheck ofLocalMoney(TableColumn column) {
    return ValueCheck.refusing(
        column,
        text -> text.contains(".") && ValueText.LOOSE_NUMBER.matcher(text).matches(),
        "would misread %s, since the server's lc_monetary has no decimal point");
  }

  private static ValueCheck ofNegativeScale(TableColumn column) {
    return ValueCheck.refusing(
        column,
        text ->
            ValueText.parseNumber(text)
                .filter(number -> number.signum() != 0)
                .filter(
                    number ->
                        number.stripTrailingZeros().scale()
                            > column.scale() - NEGATIVE_SCALE_OFFSET)
                .isPresent(),
        "would round %s");
  }

  private static String intervalOf(String units, String clock) {
    return "(?i)( *[-+]?(\\d+ *(" + units + ")s?|" + clock + ")){1,9}";
  }
}
