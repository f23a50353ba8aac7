package dev.txn.plugins.jdbc.sql;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.types.ColumnDefinition;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the information schema of MariaDB and MySQL. */
record MariaDbCatalog(JdbcConnection database) implements Catalog {
  @Override
  public Map<String, ColumnDefinition> definitions(TableName table) throws SQLException {
    return ColumnDefinition.byName(
        queryForTable(
            """
            select column_name, column_type,
              case when extra like '%VIRTUAL GENERATED%' or extra like '%STORED GENERATED%'
                  then 'COMPUTED'
                when extra like '%auto_increment%' then 'REPLACES_NULL'
                when is_nullable = 'YES' and coalesce(column_default, 'NULL') = 'NULL'
                  then 'OPTIONAL'
                when is_nullable = 'YES' then 'DEFAULTED'
                when column_default is null and data_type <> 'enum' then 'REQUIRED'
                when data_type = 'timestamp' then 'REPLACES_NULL'
                else 'DEFAULTED' end
            from information_schema.columns
            where table_schema = coalesce(?, database()) and table_name = ?
            """,
            table));
  }

  @Override
  public boolean hasTriggers(TableName table) throws SQLException {
    return !queryForTable(
            """
            select 1 from information_schema.triggers
            where event_object_schema = coalesce(?, database()) and event_object_table = ?
            """,
            table)
        .isEmpty();
  }

  @Override
  public boolean hasSchema(String schema) throws SQLException {
    return !database
        .query("select 1 from information_schema.schemata where schema_name = ?", schema)
        .isEmpty();
  }

  @Override
  public void requireDeliverable(TableName table, boolean isKeyed) throws SQLException {
    for (List<String> row :
        queryForTable(
            """
            select t.engine from information_schema.tables t
            join information_schema.engines e on e.engine = t.engine
            where t.table_schema = coalesce(?, database()) and t.table_name = ?
              and e.transactions <> 'YES'
            """,
            table)) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "the table " + table + " uses " + row.get(0) + ", which has no transactions",
          "alter table " + table + " engine = InnoDB");
    }
  }

  @Override
  public Optional<String> requiredKeyColumn() throws SQLException {
    return database
        .query(
            "show variables where variable_name in ('sql_require_primary_key',"
                + " 'innodb_force_primary_key')")
        .stream()
        .filter(variable -> variable.get(1).equals("ON"))
        .findFirst()
        .map(variable -> "_txn_row bigint unsigned auto_increment invisible primary key");
  }

  private List<List<String>> queryForTable(String query, TableName table) throws SQLException {
    return database.query(query, table.schema(), table.name());
  }

  @Override
  public ForeignKeys foreignKeys(@Nullable String schema) throws SQLException {
    return ForeignKeys.of(
        database.query(
            """
            select table_name, referenced_table_name, delete_rule
            from information_schema.referential_constraints
            where constraint_schema = coalesce(?, database())
            """,
            schema));
  }

  @Override
  public List<String> knownTables(@Nullable String schema) throws SQLException {
    return database
        .query(
            "select table_name from information_schema.tables where table_schema = coalesce(?,"
                + " database())",
            schema)
        .stream()
        .map(row -> row.get(0))
        .toList();
  }
}
