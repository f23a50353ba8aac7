package dev.txn.plugins.jdbc.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.PluginContext;
import dev.txn.plugins.jdbc.types.TypeMapping;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import org.jspecify.annotations.Nullable;

/**
 * Connects to a database, classifies its errors and builds its statements. It uses standard SQL and
 * JDBC, which serves any driver, and a subclass overrides whatever its database does differently.
 */
public class Dialect {
  static final int CONNECT_TIMEOUT_SECONDS = 20;
  static final int LOCK_TIMEOUT_SECONDS = 60;

  /**
   * The mapping of types. {@link #connect} replaces it if the value checks depend on the server.
   */
  TypeMapping types;

  Dialect(TypeMapping types) {
    this.types = types;
  }

  /** Returns the dialect for a URL, without loading a driver. */
  public static Dialect of(String url) {
    if (url.startsWith("jdbc:postgresql:")) {
      return new PostgresDialect();
    } else if (url.startsWith("jdbc:mariadb:") || url.startsWith("jdbc:mysql:")) {
      return new MariaDbDialect();
    }
    return url.startsWith("jdbc:sqlite:") ? new SqliteDialect() : new Dialect(new TypeMapping());
  }

  /** Whether the database has the temporary tables and joined updates that {@code key} needs. */
  public boolean canMerge() {
    return getClass() != Dialect.class;
  }

  /** Opens a connection; returns null if no driver accepts the URL. */
  @Nullable Connection connect(
      String url, Properties login, PluginContext context, boolean mayCreate) throws SQLException {
    for (ServiceLoader.Provider<Driver> provider :
        ServiceLoader.load(Driver.class, context.pluginLoader()).stream().toList()) {
      // Skip the bundled DuckDB and SQLite drivers: asking them would load their native libraries.
      if (!provider.type().getName().matches("org\\.(duckdb|sqlite)\\..*")
          && provider.get().acceptsURL(url)) {
        return provider.get().connect(url, login);
      }
    }
    return null;
  }

  public String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  /**
   * Quotes a schema name or a table name. For an unknown database a plain name stays unquoted,
   * since the database may fold names to upper case.
   */
  public String quoteTablePart(String name) {
    return getClass() == Dialect.class && name.matches("[A-Za-z]\\w*") ? name : quote(name);
  }

  boolean isMissingTable(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("42(P01|S0[234]|704|X05)");
  }

  /** Whether a row's values caused the failure, so that every retry would fail too. */
  public boolean refusesRow(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("2[123]...");
  }

  /** Whether the failure is transient: a lost connection, a lock, a lack of space or a restart. */
  boolean isTransient(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("(08|40|53|57|58)...|55P03|HYT0.");
  }

  /** Returns the hint to show after a failure to connect. */
  String loginHint(SQLException e) {
    return "check \"url\", \"user\" and \"password\", and that the database is up";
  }

  /**
   * Returns why the database would refuse or truncate a table or column name; empty if it would
   * not.
   */
  public Optional<String> nameProblem(String name) {
    return Optional.empty();
  }

  /** Escapes a user's query, so that a prepared statement finds no parameters in it. */
  public String escapeParameterMarkers(String query) {
    return query;
  }

  /**
   * Returns the LIMIT clause, or nothing for an unknown database. The driver enforces the limit in
   * either case.
   */
  public String limit(int rows) {
    return canMerge() ? " limit " + rows : "";
  }

  /** Returns the options that follow the column list in CREATE TABLE. */
  String tableOptions() {
    return "";
  }

  public String alterType(String column, String type) {
    return "alter column " + column + " set data type " + type;
  }

  /** Returns the statement that indexes a column whose values mostly rise. */
  public String createIndex(TableName table, String column) {
    return "create index "
        + quote(table.indexName())
        + " on "
        + table.toSql(this)
        + " ("
        + column
        + ")";
  }

  Catalog catalog(JdbcConnection database) {
    return new Catalog() {};
  }

  /** Returns the statements to run at the start of a delivery's database transaction. */
  public List<String> beginDelivery() {
    return List.of();
  }

  /** Returns an UPDATE that sets columns of the table (alias t) from a relation (alias s). */
  public String updateFrom(
      String table, String relation, String condition, Map<String, String> values) {
    return "update "
        + table
        + " as t set "
        + values.entrySet().stream()
            .map(each -> each.getKey() + " = " + each.getValue())
            .collect(joining(", "))
        + " from "
        + relation
        + " as s where "
        + condition;
  }

  public String deleteKeys(String table, List<String> key, String query) {
    return "delete from " + table + " where (" + String.join(", ", key) + ") in (" + query + ")";
  }

  public String dropTemporary(String table) {
    return "drop table " + table;
  }

  /**
   * Returns the statement, if any, that tells the query planner the size of a newly filled table.
   */
  public Optional<String> analyze(String table) {
    return Optional.empty();
  }

  /** Whether a row was refused since another row has its value in a unique index. */
  public boolean violatesUniqueIndex(SQLException e) {
    return "23505".equals(e.getSQLState());
  }

  /** Whether a change was refused since a row would lack the row that it refers to. */
  public boolean violatesForeignKey(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("23503|23001");
  }

  /** Returns the statement, if any, that puts off checking foreign keys until the commit. */
  public Optional<String> deferConstraints() {
    return Optional.empty();
  }

  /** Returns the clause that lets an INSERT give a value to an identity column. */
  public String overridingIdentity() {
    return "";
  }

  /** Returns why the database would refuse or truncate a table's name; empty if it would not. */
  public Optional<String> tableNameProblem(String name) {
    return nameProblem(name);
  }

  /** Returns a text that is equal for any two names that the database may take for one table. */
  public String foldTableName(String name) {
    return name.toLowerCase(Locale.ROOT);
  }
}
