package dev.txn.engine.operation.session;

import dev.txn.api.rows.Column;
import java.util.List;

/** A column, as reports show it. */
public record ColumnView(String name, String type, boolean guessed) {
  public static List<ColumnView> of(List<Column> columns) {
    return columns.stream()
        .map(column -> new ColumnView(column.name(), column.type().toString(), column.guessed()))
        .toList();
  }
}
