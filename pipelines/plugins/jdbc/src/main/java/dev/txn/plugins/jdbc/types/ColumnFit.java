package dev.txn.plugins.jdbc.types;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;

/** Compares a column of one of txn's own tables with the column that the rows now have. */
public record ColumnFit(TableColumn held, ResultColumn given) {
  private static final int MICROSECONDS = 6;

  /** Whether the column is an exact number with fewer places than the rows have. */
  public boolean needsMorePlaces() {
    return wanted() == TableColumn.Kind.DECIMAL
        && (held.kind() == TableColumn.Kind.INTEGER
            || (held.kind() == TableColumn.Kind.DECIMAL
                && held.scale() >= 0
                && held.scale() < given.scale()));
  }

  /**
   * Whether the rows have a finer float or time, whose type holds every value of the column too.
   */
  public boolean needsFinerType() {
    return switch (held.kind()) {
      case FLOAT -> held.precision() == Float.BYTES && given.dataType() == DataType.DOUBLE;
      case DATE -> given.dataType().category() == DataType.Category.TIMESTAMP;
      case TIMESTAMP -> given.dataType() == DataType.TIMESTAMP_NS;
      default -> false;
    };
  }

  /** Whether the column's type is made for the rows' type, so that a refusal is the row's fault. */
  public boolean isWideEnough() {
    TableColumn.Kind wanted = wanted();
    return switch (held.kind()) {
      case ANY -> true;
      case TEXT ->
          held.typeName().matches("(long)?text") || held.typeName().equalsIgnoreCase(given.type());
      case INTEGER ->
          wanted == TableColumn.Kind.BOOLEAN
              || (wanted == TableColumn.Kind.INTEGER && held.typeName().matches("bigint|int8"));
      case DECIMAL ->
          (wanted == TableColumn.Kind.INTEGER || wanted == TableColumn.Kind.DECIMAL)
              && (held.scale() < 0
                  || (held.scale() >= given.scale()
                      && held.precision() - held.scale() >= wholeDigits()));
      case FLOAT -> wanted == TableColumn.Kind.FLOAT && !needsFinerType();
      case TIMESTAMP, TIMESTAMPTZ ->
          held.scale() >= MICROSECONDS
              && (wanted == TableColumn.Kind.TIMESTAMP || wanted == TableColumn.Kind.TIMESTAMPTZ);
      case ARRAY -> wanted == TableColumn.Kind.JSON;
      case BOOLEAN, BINARY, DATE, JSON -> wanted == held.kind();
    };
  }

  private int wholeDigits() {
    return given.dataType() == DataType.DECIMAL
        ? Integer.parseInt(given.type().replaceAll("^\\D+|,.*", "")) - given.scale()
        : given.dataType().precision();
  }

  private TableColumn.Kind wanted() {
    return TableColumn.Kind.toHold(given.dataType());
  }
}
