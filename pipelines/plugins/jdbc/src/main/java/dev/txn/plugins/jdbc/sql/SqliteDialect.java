package dev.txn.plugins.jdbc.sql;

import static java.util.Objects.requireNonNull;

import dev.txn.api.PluginContext;
import dev.txn.plugins.jdbc.types.SqliteNumbers;
import dev.txn.plugins.jdbc.types.SqliteTypes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import org.sqlite.SQLiteConfig;
import org.sqlite.SQLiteOpenMode;

/** The dialect of SQLite, whose database is a file. */
final class SqliteDialect extends Dialect {
  private static final String PREFIX = "jdbc:sqlite:";

  /** The result codes that refuse a row: too big, a failed constraint, a type mismatch. */
  private static final Set<Integer> ROW_REFUSAL_CODES = Set.of(18, 19, 20);

  /** The result codes of transient failures: busy, locked, an I/O error, a full disk. */
  private static final Set<Integer> TRANSIENT_CODES = Set.of(5, 6, 10, 13);

  SqliteDialect() {
    super(new SqliteTypes());
  }

  /** Returns the file that a URL names. A relative path starts at the pipeline's folder. */
  static Path fileOf(String url, Path pipelineFolder) {
    return pipelineFolder.resolve(
        url.substring(PREFIX.length()).replaceFirst("^file:", "").replaceFirst("(?s)\\?.*", ""));
  }

  @Override
  Connection connect(String url, Properties login, PluginContext context, boolean mayCreate)
      throws SQLException {
    Path file = fileOf(url, context.pipelineFolder());
    if (url.contains(":memory:")
        || Files.isDirectory(file)
        || !Files.exists(mayCreate ? requireNonNull(file.getParent()) : file)) {
      throw new SQLException("there is no such " + (mayCreate ? "folder for " : "file: ") + file);
    }
    SQLiteConfig config = new SQLiteConfig();
    config.setBusyTimeout(LOCK_TIMEOUT_SECONDS * 1000);
    // Deleting the journal is the commit, and the default level does not sync that deletion.
    config.setPragma(SQLiteConfig.Pragma.SYNCHRONOUS, "EXTRA");
    config.enforceForeignKeys(true);
    config.resetOpenMode(SQLiteOpenMode.CREATE);
    if (mayCreate) {
      config.setOpenMode(SQLiteOpenMode.CREATE);
    }
    Connection connection =
        config.createConnection(PREFIX + file.toUri() + url.replaceFirst("[^?]*", ""));
    SqliteNumbers.register(connection);
    return connection;
  }

  @Override
  Catalog catalog(JdbcConnection database) {
    return new SqliteCatalog(database);
  }

  @Override
  boolean isMissingTable(SQLException e) {
    return String.valueOf(e.getMessage()).contains("no such table");
  }

  @Override
  public boolean refusesRow(SQLException e) {
    return ROW_REFUSAL_CODES.contains(e.getErrorCode() & 0xFF)
        || super.refusesRow(e)
        || String.valueOf(e.getMessage()).contains(SqliteNumbers.OVERFLOW);
  }

  @Override
  boolean isTransient(SQLException e) {
    return TRANSIENT_CODES.contains(e.getErrorCode() & 0xFF);
  }

  @Override
  public boolean violatesUniqueIndex(SQLException e) {
    return String.valueOf(e.getMessage()).contains("UNIQUE constraint failed");
  }

  @Override
  public boolean violatesForeignKey(SQLException e) {
    return String.valueOf(e.getMessage()).contains("FOREIGN KEY constraint failed");
  }

  @Override
  public Optional<String> deferConstraints() {
    return Optional.of("pragma defer_foreign_keys = on");
  }

  @Override
  public Optional<String> tableNameProblem(String name) {
    return foldTableName(name).startsWith("sqlite_")
        ? Optional.of("SQLite keeps names that start with sqlite_ for itself")
        : Optional.empty();
  }

  /** SQLite ignores the case of ASCII letters only. */
  @Override
  public String foldTableName(String name) {
    return Pattern.compile("[A-Z]+")
        .matcher(name)
        .replaceAll(upper -> upper.group().toLowerCase(Locale.ROOT));
  }
}
