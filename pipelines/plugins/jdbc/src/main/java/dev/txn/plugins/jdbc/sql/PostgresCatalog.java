package dev.txn.plugins.jdbc.sql;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.types.ColumnDefinition;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Reads PostgreSQL's system catalogs. */
record PostgresCatalog(JdbcConnection database) implements Catalog {
  @Override
  public Map<String, ColumnDefinition> definitions(TableName table) throws SQLException {
    return ColumnDefinition.byName(
        queryForTable(
            """
            select attname, format_type(atttypid, atttypmod),
              case when attgenerated <> '' then 'COMPUTED'
                when attidentity = 'a' then 'IDENTITY'
                when (attnotnull or typnotnull) and not atthasdef and attidentity = ''
                  and typdefault is null then 'REQUIRED'
                when atthasdef or attidentity <> '' or typdefault is not null then 'DEFAULTED'
                else 'OPTIONAL' end
            from pg_attribute join pg_type t on t.oid = atttypid
            where attrelid = to_regclass(?) and attnum > 0 and not attisdropped
            """,
            table));
  }

  @Override
  public boolean hasTriggers(TableName table) throws SQLException {
    return returnsRows(
        "select 1 from pg_trigger where tgrelid = to_regclass(?) and not tgisinternal", table);
  }

  @Override
  public boolean hasSchema(String schema) throws SQLException {
    return !database.query("select 1 from pg_namespace where nspname = ?::name", schema).isEmpty();
  }

  /**
   * Checks the table's row security, since an UPDATE or a DELETE silently skips the rows that a
   * policy protects.
   */
  @Override
  public void requireDeliverable(TableName table, boolean isKeyed) throws SQLException {
    if (!returnsRows("select 1 where row_security_active(to_regclass(?))", table)) {
      return;
    } else if (!isKeyed) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "the table " + table + " has row security, under which PostgreSQL refuses COPY",
          "log in as its owner or as a user with BYPASSRLS, or set \"key\"");
    }
    List<List<String>> distinctRules =
        queryForTable(
            """
            select distinct array(
              select distinct (polpermissive, pg_get_expr(polqual, polrelid))::text from pg_policy
              where polrelid = to_regclass(?) and polcmd::text in ('*', command) and exists (
                select from unnest(polroles) r where r = 0 or pg_has_role(nullif(r, 0), 'usage'))
              order by 1)
            from unnest(array['r', 'w', 'd']) command
            """,
            table);
    if (distinctRules.size() > 1) {
      throw new TxnException(
          ErrorCode.TABLE_MISMATCH,
          "the table "
              + table
              + " has row security, and this user may not update or delete the same rows that it"
              + " can read",
          "give it one policy FOR ALL, or log in as the table's owner or as a user with BYPASSRLS");
    }
  }

  /**
   * Sets a replica identity on a published table that has no primary key, which would otherwise
   * refuse deletes.
   */
  @Override
  public void allowDeletes(TableName table) throws SQLException {
    if (returnsRows(
        """
        select 1 from pg_class c join pg_namespace n on n.oid = relnamespace
        where c.oid = to_regclass(?) and relreplident = 'd'
          and not exists (select from pg_index where indrelid = c.oid and indisprimary)
          and exists (select from pg_publication_tables join pg_publication using (pubname)
            where schemaname = nspname and tablename = relname and pubdelete)
        """,
        table)) {
      database.execute("alter table " + table.toSql(database.dialect()) + " replica identity full");
    }
  }

  private boolean returnsRows(String query, TableName table) throws SQLException {
    return !queryForTable(query, table).isEmpty();
  }

  private List<List<String>> queryForTable(String query, TableName table) throws SQLException {
    return database.query(query, table.toSql(database.dialect()));
  }

  @Override
  public ForeignKeys foreignKeys(@Nullable String schema) throws SQLException {
    return ForeignKeys.of(
        database.query(
            """
            select child.relname, parent.relname,
              case when confdeltype in ('a', 'r') then 'RESTRICT' else 'CASCADE' end
            from pg_constraint join pg_class child on child.oid = conrelid
              join pg_class parent on parent.oid = confrelid
              join pg_namespace n on n.oid = parent.relnamespace
            where contype = 'f' and coalesce(nspname = ?::name, pg_table_is_visible(parent.oid))
            """,
            schema));
  }

  @Override
  public List<String> knownTables(@Nullable String schema) throws SQLException {
    return database
        .query(
            """
            select relname from pg_class c join pg_namespace n on n.oid = relnamespace
            where relkind in ('r', 'p') and coalesce(nspname = ?::name, pg_table_is_visible(c.oid))
            """,
            schema)
        .stream()
        .map(row -> row.get(0))
        .toList();
  }
}
