package dev.txn.plugins.jdbc.source;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.source.Collector;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.util.List;

/**
 * Gives the rows of one transaction to the engine as typed rows, with the values that {@link
 * RowsInput} would give.
 */
final class TypedRows {
  private static final int DECIMAL_DIGITS = 38;

  private TypedRows() {}

  /**
   * Returns the columns that have a declared type. A decimal that may not fit txn's decimal type
   * stays text.
   */
  static List<Column> columnsOf(SourceQuery query) {
    return query.columns().stream()
        .filter(column -> column.kind() != TableColumn.Kind.ANY)
        .map(column -> new Column(column.name(), typeOf(column)))
        .toList();
  }

  /**
   * Whether each column's type tells its numbers from text. Otherwise only JSON can tell them
   * apart, as the engine must when it guesses a type or applies {@code thousands}.
   */
  static boolean canGive(SourceQuery query) {
    return query.columns().stream()
        .noneMatch(
            column ->
                column.kind() == TableColumn.Kind.ANY
                    || (column.kind() == TableColumn.Kind.DECIMAL
                        && !typeOf(column).dataType().isNumber()));
  }

  static void emit(SourceQuery query, PlannedRowReader reader, Collector collector)
      throws IOException {
    List<Column> fields = columnsOf(query);
    RowWriter rows = collector.rows(query.name(), fields);
    while (reader.next()) {
      for (int i = 0; i < fields.size(); i++) {
        String value = reader.value(i);
        if (value != null && fields.get(i).type().kind() == ColumnType.Kind.JSON) {
          setJson(rows, i, value);
        } else if (value != null) {
          rows.setText(i, value);
        }
      }
      rows.endRow(reader.count());
    }
  }

  /**
   * As a field of a JSON line, a document is on one line, has no space around it, and is NULL if it
   * is null.
   */
  private static void setJson(RowWriter rows, int field, String document) {
    String value = document.replace('\n', ' ').replace('\r', ' ').strip();
    if (!value.equals("null")) {
      rows.setText(field, value);
    }
  }

  static ColumnType typeOf(TableColumn column) {
    if (column.kind() == TableColumn.Kind.DECIMAL
        && column.scale() >= 0
        && column.precision() <= DECIMAL_DIGITS
        && column.scale() <= column.precision()) {
      return new ColumnType(ColumnType.Kind.DECIMAL, column.precision(), column.scale());
    }
    return ColumnType.of(
        switch (column.kind()) {
          case BOOLEAN -> ColumnType.Kind.BOOLEAN;
          case INTEGER ->
              column.typeName().matches("bigint unsigned|bit")
                  ? ColumnType.Kind.HUGEINT
                  : ColumnType.Kind.BIGINT;
          case FLOAT -> ColumnType.Kind.DOUBLE;
          case DATE -> ColumnType.Kind.DATE;
          case TIMESTAMP -> ColumnType.Kind.TIMESTAMP;
          case TIMESTAMPTZ -> ColumnType.Kind.TIMESTAMPTZ;
          case JSON, ARRAY -> ColumnType.Kind.JSON;
          default -> ColumnType.Kind.VARCHAR;
        });
  }
}
