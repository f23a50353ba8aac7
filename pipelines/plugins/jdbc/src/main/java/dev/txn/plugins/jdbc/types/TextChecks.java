package dev.txn.plugins.jdbc.types;

import java.util.List;
import java.util.regex.Pattern;

/** Builds the value checks for standard SQL types that txn handles only as text. */
public final class TextChecks {
  /** Matches the significant digits after the point, in an amount of money or in seconds. */
  private static final Pattern FRACTION = Pattern.compile("\\.(\\d{0,99}?)0*+(?= ?s|[-+Z]|$)");

  private static final String CLOCK = "-?\\d+:\\d\\d?(:\\d\\d?(\\.\\d*)?)?( ?[AaPp][Mm])?";

  private TextChecks() {}

  public static List<ValueCheck> of(TableColumn column) {
    boolean hasLength = column.precision() > 0 && column.precision() < Integer.MAX_VALUE;
    return switch (column.typeName()) {
      case "money" -> List.of(ofFraction(column, 2));
      case "interval" -> List.of(ofFraction(column, column.scale()));
      case "time" -> List.of(ofClock(column, CLOCK), ofFraction(column, column.scale()));
      case "timetz" ->
          List.of(ofClock(column, CLOCK + "[^.]*"), ofFraction(column, column.scale()));
      case "varchar" -> hasLength ? List.of(ofVaryingLength(column)) : List.of();
      case "char", "bpchar" -> hasLength ? List.of(ofFixedLength(column)) : List.of();
      default -> List.of();
    };
  }

  private static ValueCheck ofFraction(TableColumn column, int digits) {
    return ValueCheck.refusing(
        column,
        text ->
            FRACTION
                .matcher(text)
                .results()
                .anyMatch(fraction -> fraction.group(1).length() > digits),
        "would round %s");
  }

  /**
   * Refuses text that is not a plain time of day. Databases silently drop a date or an offset, and
   * MariaDB reads 100 as one minute.
   */
  private static ValueCheck ofClock(TableColumn column, String pattern) {
    return ValueCheck.refusing(
        column,
        Pattern.compile(pattern).asMatchPredicate().negate(),
        "takes a time such as 08:00:00, and not %s");
  }

  /**
   * Refuses an overlong value that ends in spaces. Databases trim that silently, and refuse other
   * overlong values themselves.
   */
  private static ValueCheck ofVaryingLength(TableColumn column) {
    return ValueCheck.refusing(
        column,
        text -> text.endsWith(" ") && lengthOf(text) > column.precision(),
        "is too short for the value");
  }

  /**
   * Refuses trailing spaces, unless they pad the value to exactly the column's length, as in a
   * value read from another such column.
   */
  private static ValueCheck ofFixedLength(TableColumn column) {
    return ValueCheck.refusing(
        column,
        text -> text.endsWith(" ") && lengthOf(text) != column.precision(),
        "would not keep the spaces at the end of the value");
  }

  private static int lengthOf(String text) {
    return text.codePointCount(0, text.length());
  }
}
