package dev.txn.plugins.jdbc.sql;

import dev.txn.plugins.jdbc.types.ColumnDefinition;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Looks up tables in a database's system catalog. Each method runs within the caller's database
 * transaction. The default methods serve an unknown database, whose problems show only on delivery.
 */
public interface Catalog {
  default Map<String, ColumnDefinition> definitions(TableName table) throws SQLException {
    return Map.of();
  }

  default boolean hasTriggers(TableName table) throws SQLException {
    return false;
  }

  default boolean hasSchema(String schema) throws SQLException {
    return true;
  }

  /** Throws if the table exists, and deliveries to it could not be exact or atomic. */
  default void requireDeliverable(TableName table, boolean isKeyed) throws SQLException {}

  /** Changes one of txn's own tables, if the database would otherwise refuse to delete from it. */
  default void allowDeletes(TableName table) throws SQLException {}

  /** The definition of a hidden key column, if the server refuses a table without a primary key. */
  default Optional<String> requiredKeyColumn() throws SQLException {
    return Optional.empty();
  }

  /** Whether the database numbers the column, and gives a deleted row's number to a new row. */
  default boolean reusesIds(TableName table, String column) throws SQLException {
    return false;
  }

  /** Returns the foreign keys of the tables in a schema, or in the default one. */
  default ForeignKeys foreignKeys(@Nullable String schema) throws SQLException {
    return ForeignKeys.NONE;
  }

  /** Lists tables that a schema, or the default one, is known to have. It may have more. */
  default List<String> knownTables(@Nullable String schema) throws SQLException {
    return List.of();
  }
}
