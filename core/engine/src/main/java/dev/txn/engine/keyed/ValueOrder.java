package dev.txn.engine.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Compares two JSON values in the order that DuckDB gives the SQL values which they represent. */
final class ValueOrder {
  private static final Pattern DAY = Pattern.compile("(\\d+)(-\\d\\d-\\d\\d)(?:.\\(BC\\))?(.*?)Z?");

  private ValueOrder() {}

  static int compare(DataType type, String left, String right) {

    if (JsonTokens.isNumber(left) && JsonTokens.isNumber(right)) {
      return new BigDecimal(left).compareTo(new BigDecimal(right));
    }
    String first = JsonTokens.textOf(left);
    String second = JsonTokens.textOf(right);
    return switch (type.category()) {
      // One of them is NaN or an infinity.
      case FLOAT -> Double.compare(Double.parseDouble(first), Double.parseDouble(second));
      case DATE, TIMESTAMP -> sortable(first).compareTo(sortable(second));
      case BOOLEAN, INTEGER, DECIMAL, TEXT, ENUM, UUID, BLOB, JSON, TIME, INTERVAL, NESTED, OTHER ->
          Arrays.compareUnsigned(first.getBytes(UTF_8), second.getBytes(UTF_8));
    };
  }

  /**
   * Returns text that sorts in time order, even for years that are BC or have more than four
   * digits.
   */
  private static String sortable(String time) {
    Matcher day = DAY.matcher(time);
    if (!day.matches()) {
      return time.startsWith("-") ? "0" : "9";
    }
    long year = Long.parseLong(day.group(1));
    return (2_000_000_000L + (time.contains("(BC)") ? -year : year)) + day.group(2) + day.group(3);
  }
}
