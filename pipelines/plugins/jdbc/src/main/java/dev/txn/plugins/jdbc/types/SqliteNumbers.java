package dev.txn.plugins.jdbc.types;

import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.SQLException;
import org.sqlite.Function;
import org.sqlite.core.Codes;

/**
 * Provides exact arithmetic for SQLite, which itself adds decimals as doubles, and turns an integer
 * that overflows into a double.
 */
public final class SqliteNumbers {
  public static final String OVERFLOW = "the sum does not fit its column";

  private SqliteNumbers() {}

  /** Returns the number as a long or a double if either holds it exactly, and otherwise as text. */
  static Object exactValue(BigDecimal number) {
    if (number.stripTrailingZeros().scale() <= 0 && number.toBigInteger().bitLength() < Long.SIZE) {
      return number.longValue();
    }
    double nearest = number.doubleValue();
    return Double.isFinite(nearest) && BigDecimal.valueOf(nearest).compareTo(number) == 0
        ? nearest
        : number.toPlainString();
  }

  /**
   * Whether a column with numeric affinity would change the value. A number must read back as the
   * same number, and text as the same text.
   */
  static boolean isChangedByAffinity(String text, boolean isNumber) {
    if (!ValueText.LOOSE_NUMBER.matcher(text).matches()) {
      return false;
    }
    Object held = ValueText.parseNumber(text).map(SqliteNumbers::exactValue).orElse(text);
    return held instanceof String
        || ValueText.isNegativeZero(text)
        || !(isNumber || held.toString().equals(text));
  }

  public static void register(Connection connection) throws SQLException {
    Function.create(
        connection,
        "txn_sum",
        new OfNumbers() {
          @Override
          protected void xFunc() throws SQLException {
            Object sum = exactValue(argument(0).add(argument(1)));
            if (sum instanceof Long whole) {
              result(whole);
            } else if (sum instanceof Double fraction) {
              result(fraction);
            } else if (value_int(2) != 0) {
              result(sum.toString());
            } else {
              error(OVERFLOW);
            }
          }
        });
    Function.create(
        connection,
        "txn_compare",
        new OfNumbers() {
          @Override
          protected void xFunc() throws SQLException {
            result(argument(0).compareTo(argument(1)));
          }
        });
  }

  private abstract static class OfNumbers extends Function {
    BigDecimal argument(int index) throws SQLException {
      String text =
          value_type(index) == Codes.SQLITE_FLOAT
              ? Double.toString(value_double(index))
              : value_text(index);
      return ValueText.parseNumber(text)
          .orElseThrow(() -> new SQLException(OVERFLOW + ", which holds " + text));
    }
  }
}
