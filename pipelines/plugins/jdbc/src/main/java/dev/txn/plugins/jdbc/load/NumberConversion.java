package dev.txn.plugins.jdbc.load;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TypeMapping;
import dev.txn.plugins.jdbc.types.ValueText;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.regex.Pattern;

/**
 * Converts values for a number column, and refuses a value that the column would round or change.
 */
record NumberConversion(ResultColumn resultColumn, TableColumn column, TypeMapping types)
    implements ColumnConverter.Conversion {
  private static final Pattern NOT_FINITE = Pattern.compile("(?i)[-+]?(nan|inf|infinity)");

  /** A leading zero or plus sign shows that the text is a code, such as a zip code. */
  private static final Pattern CODE = Pattern.compile("\\+|-?0\\d");

  /** Writing out a number with a larger exponent would take too much memory. */
  private static final int LARGEST_EXPONENT = 200_000;

  /** Whether every value of the given type arrives unchanged, or is refused by the database. */
  boolean isRedundant() {
    DataType type = resultColumn.dataType();
    if (column.kind() == TableColumn.Kind.FLOAT) {
      return type == DataType.FLOAT
          || (type == DataType.DOUBLE && column.precision() != Float.BYTES);
    }
    // A column with no limit on its scale may still hold only so many digits in this database.
    return type.fitsBigint()
        || (column.scale() >= resultColumn.scale()
            && types.hasDecimals()
            && (resultColumn.isInteger()
                || (type == DataType.DECIMAL && column.kind() == TableColumn.Kind.DECIMAL)));
  }

  @Override
  public String apply(String text) throws SQLException {
    if (resultColumn.dataType() == DataType.BOOLEAN) {
      return text.equals("true") ? "1" : "0";
    } else if (ValueText.LOOSE_NUMBER.matcher(text).matches()) {
      return convertExactly(text.strip());
    } else if (NOT_FINITE.matcher(text).matches() || types.keepsNonNumericText(column)) {
      return text;
    }
    throw column.refusal("cannot take this value");
  }

  private String convertExactly(String text) throws SQLException {
    BigDecimal number = parse(text);
    boolean isFloat = column.kind() == TableColumn.Kind.FLOAT;
    if (CODE.matcher(text).lookingAt()) {
      throw column.refusal("would turn " + text + " into a number that is spelt differently");
    } else if (!isFloat && ValueText.isNegativeZero(text) && resultColumn.isNumber()) {
      throw column.refusal("would drop the sign of " + text);
    } else if (!types.holdsExactly(number, column)
        || (!isFloat && column.scale() >= 0 && number.scale() > column.scale())) {
      throw column.refusal("would round " + text);
    } else if (column.kind() == TableColumn.Kind.INTEGER) {
      return number.toPlainString();
    }
    return ValueText.parseNumber(text).isPresent() ? text : new BigDecimal(text).toString();
  }

  private BigDecimal parse(String text) throws SQLException {
    try {
      BigDecimal number = new BigDecimal(text).stripTrailingZeros();
      if (Math.abs((long) number.scale()) > LARGEST_EXPONENT) {
        throw column.refusal("cannot take this value");
      }
      return number;
    } catch (NumberFormatException | ArithmeticException e) {
      throw column.refusal("cannot take this value");
    }
  }
}
