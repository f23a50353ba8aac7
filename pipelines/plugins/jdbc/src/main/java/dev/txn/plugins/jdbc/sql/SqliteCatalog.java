package dev.txn.plugins.jdbc.sql;

import dev.txn.plugins.jdbc.types.ColumnDefinition;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads SQLite's schema table and pragmas. */
record SqliteCatalog(JdbcConnection database) implements Catalog {
  /** Strings, quoted names and comments. */
  private static final Pattern NOT_KEYWORDS =
      Pattern.compile("'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^]]*]|--.*|/\\*(?s:.*?)\\*/");

  private static final Pattern AUTOINCREMENT = Pattern.compile("(?i)\\bautoincrement\\b");

  /**
   * Reads the column definitions. A primary key with no index of its own is the rowid, and ANY in a
   * strict table counts as no type.
   */
  @Override
  public Map<String, ColumnDefinition> definitions(TableName table) throws SQLException {
    return ColumnDefinition.byName(
        database.query(
            """
            select name,
              case when lower(type) = 'any' and (select strict from pragma_table_list(?1))
                then '' else lower(type) end,
              case when hidden in (2, 3) then 'COMPUTED'
                when pk and not exists (select 1 from pragma_index_list(?1) where origin = 'pk')
                  then 'REPLACES_NULL'
                when "notnull" and dflt_value is null then 'REQUIRED'
                when dflt_value is not null then 'DEFAULTED'
                else 'OPTIONAL' end
            from pragma_table_xinfo(?1)
            """,
            table.name()));
  }

  @Override
  public boolean hasTriggers(TableName table) throws SQLException {
    return !statementsOf("trigger", table).isEmpty();
  }

  @Override
  public boolean hasSchema(String schema) {
    return schema.equalsIgnoreCase("main");
  }

  @Override
  public boolean reusesIds(TableName table, String column) throws SQLException {
    boolean isRowid =
        definitions(table).getOrDefault(column, ColumnDefinition.UNKNOWN).filling()
            == ColumnDefinition.Filling.REPLACES_NULL;
    return isRowid
        && statementsOf("table", table).stream()
            .map(statement -> NOT_KEYWORDS.matcher(statement.get(0)).replaceAll(" "))
            .noneMatch(AUTOINCREMENT.asPredicate());
  }

  private List<List<String>> statementsOf(String type, TableName table) throws SQLException {
    return database.query(
        "select sql from sqlite_master where type = ? and tbl_name = ? collate nocase",
        type,
        table.name());
  }

  @Override
  public ForeignKeys foreignKeys(@Nullable String schema) throws SQLException {
    return ForeignKeys.of(
        database.query(
            """
            select m.name, f."table", f.on_delete
            from sqlite_master m, pragma_foreign_key_list(m.name) f where m.type = 'table'
            """));
  }

  @Override
  public List<String> knownTables(@Nullable String schema) throws SQLException {
    return database.query("select name from sqlite_master where type = 'table'").stream()
        .map(row -> row.get(0))
        .toList();
  }
}
