package dev.txn.plugins.jdbc.sql;

import static java.util.stream.Collectors.joining;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A column as the database describes it.
 *
 * @param precision the digits of a decimal, or the bytes of a float; 0 if there is no limit
 * @param scale the digits that it keeps after the point, of a number or of a second; -1 for all
 * @param definition unknown unless it was looked up for a delivery
 */
public record TableColumn(
    String name,
    Kind kind,
    int precision,
    int scale,
    boolean isNullable,
    String typeName,
    ColumnDefinition definition) {
  public TableColumn(
      String name, Kind kind, int precision, int scale, boolean isNullable, String typeName) {
    this(name, kind, precision, scale, isNullable, typeName, ColumnDefinition.UNKNOWN);
  }

  /** What values have in common across databases. */
  public enum Kind {
    BOOLEAN,
    INTEGER,
    DECIMAL,
    FLOAT,
    /** Any type that is only known by its text. */
    TEXT,
    /** Spelt as {@code \x00ff}. */
    BINARY,
    DATE,
    TIMESTAMP,
    TIMESTAMPTZ,
    JSON,
    /** Spelt as JSON. */
    ARRAY,
    /** SQLite's, which takes each value as it comes. */
    ANY
  }

  public TableColumn as(Kind other, int otherScale) {
    return new TableColumn(name, other, precision, otherScale, isNullable, typeName, definition);
  }

  /** With its entry among the definitions of its table. */
  public TableColumn definedIn(Map<String, ColumnDefinition> definitions) {
    return new TableColumn(
        name,
        kind,
        precision,
        scale,
        isNullable,
        typeName,
        definitions.getOrDefault(name, definition));
  }

  /** The failure of a value in this column, which makes its row a bad record. */
  public SQLException refusal(String cause) {
    return new SQLException("column \"" + name + "\" (" + typeName + ") " + cause, "22000");
  }

  /** The one with this name, or else with this name in another case. */
  public static Optional<TableColumn> find(String name, List<TableColumn> among) {
    return among.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .or(
            () ->
                among.stream().filter(column -> column.name().equalsIgnoreCase(name)).findFirst());
  }

  public static String names(List<TableColumn> columns) {
    return columns.stream().map(TableColumn::name).collect(joining(", "));
  }
}
