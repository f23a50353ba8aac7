package dev.txn.plugins.jdbc.sql;

import static java.util.Objects.requireNonNullElse;

import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Asks the driver for the keys of one table. */
public final class TableKeys {
  private TableKeys() {}

  /** The columns of the primary key, in their order; none if the table has no such key. */
  public static List<String> primaryKey(Connection connection, TableName table)
      throws SQLException {
    SortedMap<Integer, String> key = new TreeMap<>();
    try (ResultSet parts =
        connection
            .getMetaData()
            .getPrimaryKeys(
                catalogOf(connection, table), schemaOf(connection, table), table.name())) {
      while (parts.next()) {
        key.put(parts.getInt("KEY_SEQ"), parts.getString("COLUMN_NAME"));
      }
    }
    return List.copyOf(key.values());
  }

  /** The columns of each unique index. An expression in an index has no name. */
  public static Collection<List<String>> uniqueIndexes(Connection connection, TableName table)
      throws SQLException {
    Map<String, List<String>> indexes = new HashMap<>();
    try (ResultSet parts =
        connection
            .getMetaData()
            .getIndexInfo(
                catalogOf(connection, table),
                schemaOf(connection, table),
                table.name(),
                true,
                true)) {
      while (parts.next()) {
        if (!parts.getBoolean("NON_UNIQUE")) {
          indexes
              .computeIfAbsent(parts.getString("INDEX_NAME"), name -> new ArrayList<>())
              .add(requireNonNullElse(parts.getString("COLUMN_NAME"), ""));
        }
      }
    }
    return indexes.values();
  }

  private static @Nullable String catalogOf(Connection connection, TableName table)
      throws SQLException {
    return hasSchemas(connection) || table.schema() == null
        ? connection.getCatalog()
        : table.schema();
  }

  private static @Nullable String schemaOf(Connection connection, TableName table)
      throws SQLException {
    return hasSchemas(connection)
        ? requireNonNullElse(table.schema(), connection.getSchema())
        : null;
  }

  private static boolean hasSchemas(Connection connection) throws SQLException {
    return connection.getMetaData().supportsSchemasInDataManipulation()
        && connection.getSchema() != null;
  }
}
