package dev.txn.plugins.jdbc.types;

import static java.util.stream.Collectors.joining;

import dev.txn.api.rows.DataType;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;

/**
 * A column as the database describes it.
 *
 * @param precision the digits of a decimal, or the bytes of a float; 0 if there is no limit
 * @param scale the digits kept after the point, in a number or in seconds; -1 for no limit
 * @param definition the catalog's entry; unknown unless it was looked up for a delivery or a check
 */
public record TableColumn(
    String name,
    Kind kind,
    int precision,
    int scale,
    boolean isNullable,
    String typeName,
    ColumnDefinition definition) {
  /** The column that holds each row's txid, and marks a table as txn's own. */
  public static final String TXID = "_txid";

  public TableColumn(
      String name, Kind kind, int precision, int scale, boolean isNullable, String typeName) {
    this(name, kind, precision, scale, isNullable, typeName, ColumnDefinition.UNKNOWN);
  }

  /** The families of column types that txn handles alike in every database. */
  public enum Kind {
    BOOLEAN,
    INTEGER,
    DECIMAL,
    FLOAT,
    /** Any type that txn handles only as text. */
    TEXT,
    /** Spelt as {@code \x00ff}. */
    BINARY,
    DATE,
    TIMESTAMP,
    TIMESTAMPTZ,
    JSON,
    /** Spelt as JSON. */
    ARRAY,
    /** A SQLite column with no type, which stores each value as it is given. */
    ANY;

    /** Returns the kind of column that txn creates for values of this type. */
    static Kind toHold(DataType type) {
      return switch (type.category()) {
        case BOOLEAN -> BOOLEAN;
        case INTEGER -> type.fitsBigint() ? INTEGER : DECIMAL;
        case DECIMAL -> DECIMAL;
        case FLOAT -> FLOAT;
        case BLOB -> BINARY;
        case DATE -> DATE;
        case TIMESTAMP -> {
          // No database keeps nanoseconds.
          if (type.hasNanoseconds()) {
            yield TEXT;
          }
          yield type.hasZone() ? TIMESTAMPTZ : TIMESTAMP;
        }
        case JSON, NESTED -> JSON;
        case TEXT, ENUM, UUID, TIME, INTERVAL, OTHER -> TEXT;
      };
    }
  }

  public TableColumn withKind(Kind other, int otherScale) {
    return new TableColumn(name, other, precision, otherScale, isNullable, typeName, definition);
  }

  /** Returns this column with its definition, taken from the definitions of its table. */
  public TableColumn withDefinitionFrom(Map<String, ColumnDefinition> definitions) {
    return new TableColumn(
        name,
        kind,
        precision,
        scale,
        isNullable,
        typeName,
        definitions.getOrDefault(name, definition));
  }

  /**
   * Returns the exception that refuses a value of this column, which makes its row a bad record.
   */
  public SQLException refusal(String cause) {
    return new SQLException("column \"" + name + "\" (" + typeName + ") " + cause, "22000");
  }

  /** Finds the column with exactly this name, or else with this name in another case. */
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
