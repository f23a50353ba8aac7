package dev.txn.engine.keyed;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Decides the type of a {@code state} output's column when a delivery gives it another type.
 *
 * @param held the column as the table has it
 * @param coming the column as the delivery has it
 */
record ColumnChange(ResultColumn held, ResultColumn coming) {
  /** The most digits of a whole number that a double always holds exactly. */
  private static final int DIGITS_OF_A_DOUBLE = 15;

  /** Whether both types encode a key alike, so that a key still finds its row. */
  boolean keepsKeys() {
    return held.family().equals(coming.family())
        || (isKeyedAsText(held) && isKeyedAsText(coming))
        || differsOnlyInPrecision();
  }

  /** Whether one type is float and the other double. The two spell one number differently. */
  boolean mixesFloatAndDouble() {
    return EnumSet.of(held.dataType(), coming.dataType())
        .equals(EnumSet.of(DataType.FLOAT, DataType.DOUBLE));
  }

  /** Returns a type for the values of both columns, which is text if no other will do. */
  String commonType() {
    Set<DataType.Category> categories = categories();
    if (isSameInJson()) {
      return coming.type();
    } else if (!held.isNumber() || !coming.isNumber()) {
      return "VARCHAR";
    } else if (categories.contains(DataType.Category.FLOAT)) {
      return "DOUBLE";
    } else if (categories.contains(DataType.Category.DECIMAL)) {
      return "DECIMAL("
          + DataType.DECIMAL.precision()
          + ","
          + Math.max(held.scale(), coming.scale())
          + ")";
    }
    return "HUGEINT";
  }

  /**
   * Returns the narrowest type that holds every value of both columns exactly. It is empty if the
   * column was retyped rather than widened.
   */
  Optional<String> widerType() {
    if (isSameInJson()
        || (coming.dataType() == DataType.VARCHAR && held.dataType() != DataType.BLOB)) {
      return Optional.of(coming.type());
    } else if (held.isNumber() && coming.isNumber()) {
      return widerNumber();
    } else if (differsOnlyInPrecision()) {
      return Optional.of(
          (held.dataType().precision() > coming.dataType().precision() ? held : coming).type());
    } else if (held.dataType() == DataType.DATE && coming.dataType() == DataType.TIMESTAMP) {
      return Optional.of(coming.type());
    } else if (coming.dataType() == DataType.ENUM
        && EnumSet.of(DataType.ENUM, DataType.VARCHAR).contains(held.dataType())) {
      return Optional.of("VARCHAR");
    }
    return Optional.empty();
  }

  private Optional<String> widerNumber() {
    if (categories().contains(DataType.Category.FLOAT)) {
      return Optional.of("DOUBLE").filter(type -> fitsDouble(held) && fitsDouble(coming));
    }
    int scale = Math.max(held.scale(), coming.scale());
    int whole = Math.max(wholeDigits(held), wholeDigits(coming));
    if (!categories().contains(DataType.Category.DECIMAL)) {
      ResultColumn longer = wholeDigits(held) > wholeDigits(coming) ? held : coming;
      boolean holdsBoth =
          isUnsigned(held) == isUnsigned(coming)
              || (!isUnsigned(longer) && wholeDigits(held) != wholeDigits(coming));
      return Optional.of(holdsBoth ? longer.type() : "HUGEINT");
    }
    return Optional.of("DECIMAL(" + (whole + scale) + "," + scale + ")")
        .filter(type -> whole + scale <= DataType.DECIMAL.precision());
  }

  private boolean isSameInJson() {
    return held.type().equals(coming.type())
        || (held.dataType().isWrittenAsJson() && coming.dataType().isWrittenAsJson());
  }

  private boolean differsOnlyInPrecision() {
    return (categories().equals(Set.of(DataType.Category.TIME))
            || categories().equals(Set.of(DataType.Category.TIMESTAMP)))
        && !held.dataType().hasZone()
        && !coming.dataType().hasZone();
  }

  private Set<DataType.Category> categories() {
    return EnumSet.of(held.dataType().category(), coming.dataType().category());
  }

  private static boolean fitsDouble(ResultColumn column) {
    return column.dataType().category() == DataType.Category.FLOAT
        || wholeDigits(column) + column.scale() <= DIGITS_OF_A_DOUBLE;
  }

  private static boolean isUnsigned(ResultColumn column) {
    return column.type().startsWith("U");
  }

  private static int wholeDigits(ResultColumn column) {
    String type = column.type();
    return column.dataType() == DataType.DECIMAL
        ? Integer.parseInt(type.substring(type.indexOf('(') + 1, type.indexOf(',')))
            - column.scale()
        : column.dataType().precision();
  }

  private static boolean isKeyedAsText(ResultColumn column) {
    return switch (column.dataType().category()) {
      case INTEGER, DECIMAL, FLOAT, TEXT, ENUM, UUID -> true;
      case BOOLEAN, BLOB, JSON, DATE, TIME, TIMESTAMP, INTERVAL, NESTED, OTHER -> false;
    };
  }
}
