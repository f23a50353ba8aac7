package dev.txn.plugins.jdbc.types;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * What the catalog says of a column, beyond what a query's result shows.
 *
 * @param type as it was declared, such as {@code enum('a','b')}; empty if unknown
 */
public record ColumnDefinition(String type, Filling filling) {
  public static final ColumnDefinition UNKNOWN = new ColumnDefinition("", Filling.OPTIONAL);

  /** Says where a column's value comes from when a row is inserted. */
  public enum Filling {
    /** From the row, which must have one. */
    REQUIRED,
    /** From the row, or else it is NULL. */
    OPTIONAL,
    /** From the row, or else from its default. */
    DEFAULTED,
    /** From the row, but the database makes a value up in place of NULL. */
    REPLACES_NULL,
    /** From a sequence. INSERT may not give a value, though COPY may. */
    IDENTITY,
    /** From the other columns. */
    COMPUTED
  }

  /** Converts catalog rows of name, type and filling to a map by column name. */
  public static Map<String, ColumnDefinition> byName(List<List<String>> rows) {
    return rows.stream()
        .collect(
            Collectors.toMap(
                row -> row.get(0),
                row -> new ColumnDefinition(row.get(1), Filling.valueOf(row.get(2)))));
  }
}
