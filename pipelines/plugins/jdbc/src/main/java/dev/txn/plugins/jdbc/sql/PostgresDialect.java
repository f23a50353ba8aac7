package dev.txn.plugins.jdbc.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.PluginContext;
import dev.txn.plugins.jdbc.types.PostgresTypes;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;
import org.postgresql.core.Parser;
import org.postgresql.jdbc.PgConnection;

/** The dialect of PostgreSQL, which loads rows through COPY. */
public final class PostgresDialect extends Dialect {

  private static final int COPY_BUFFER = 1 << 17;

  /**
   * Fixes the session settings that the server, the database, the role or the URL may have changed.
   * The driver fixes the encoding and the date style itself, but passes on the JVM's time zone.
   */
  private static final String SESSION_SETUP =
      """
      set time zone 'UTC';
      set extra_float_digits = 3;
      set intervalstyle = postgres;
      set bytea_output = hex;
      set array_nulls = on;
      set default_transaction_isolation = 'read committed';
      select set_config('synchronous_commit', 'local', false)
        where current_setting('synchronous_commit') = 'off'
      """;

  PostgresDialect() {
    super(new PostgresTypes(true));
  }

  /** Writes CSV into a COPY. */
  public interface Csv {
    void writeTo(OutputStream out) throws IOException, SQLException;
  }

  /** Loads rows through COPY. */
  public void copy(JdbcConnection database, String table, String columns, Csv rows)
      throws SQLException, IOException {
    PGCopyOutputStream out =
        new PGCopyOutputStream(
            database.connection().unwrap(PGConnection.class),
            "copy " + table + " (" + columns + ") from stdin (format csv)",
            COPY_BUFFER);
    try {
      rows.writeTo(out);
      out.endCopy();
    } catch (IOException e) {
      if (e.getCause() instanceof SQLException cause) {
        throw cause;
      }
      throw e;
    } finally {
      if (out.isActive()) {
        out.cancelCopy();
      }
    }
  }

  @Override
  @Nullable Connection connect(
      String url, Properties login, PluginContext context, boolean mayCreate) throws SQLException {

    login.putAll(
        Map.of(
            "ApplicationName",
            "txn",
            "loginTimeout",
            "" + CONNECT_TIMEOUT_SECONDS,
            "tcpKeepAlive",
            "true"));
    Connection connection = new org.postgresql.Driver().connect(url, login);
    if (connection != null) {
      // Turn off binary results whatever the URL says, since the driver would format those values
      // itself.
      PgConnection driver = connection.unwrap(PgConnection.class);
      driver.setPrepareThreshold(0);
      driver.setForceBinary(false);
      try (Statement statement = connection.createStatement()) {
        statement.execute(SESSION_SETUP);
        try (ResultSet sample = statement.executeQuery("select 1.25::money")) {
          types = new PostgresTypes(sample.next() && sample.getString(1).contains("1.25"));
        }
      }
    }
    return connection;
  }

  @Override
  Catalog catalog(JdbcConnection database) {
    return new PostgresCatalog(database);
  }

  @Override
  public Optional<String> nameProblem(String name) {
    return name.getBytes(UTF_8).length > PostgresTypes.MAX_NAME_BYTES
        ? Optional.of("PostgreSQL cuts a name to " + PostgresTypes.MAX_NAME_BYTES + " bytes")
        : Optional.empty();
  }

  /**
   * Doubles the ? in each operator, which the driver would take for a parameter. A ?? is assumed to
   * be doubled already.
   */
  @Override
  public String escapeParameterMarkers(String query) {
    char[] text = query.toCharArray();
    StringBuilder escaped = new StringBuilder();
    int start = 0;
    while (start < text.length) {
      int last =
          switch (text[start]) {
            case '\'' -> Parser.parseSingleQuotes(text, start, true);
            case '"' -> Parser.parseDoubleQuotes(text, start);
            case '$' -> Parser.parseDollarQuotes(text, start);
            case '-' -> Parser.parseLineComment(text, start);
            case '/' -> Parser.parseBlockComment(text, start);
            case '?' -> query.startsWith("??", start) ? start + 1 : start;
            default -> start;
          };
      int end = Math.min(last + 1, text.length);
      escaped.append(text[start] == '?' ? "??" : query.substring(start, end));
      start = end;
    }
    return escaped.toString();
  }

  @Override
  public boolean refusesRow(SQLException e) {
    // A trigger's own refusal, and a value too large for its index.
    return super.refusesRow(e) || String.valueOf(e.getSQLState()).matches("P0001|54000");
  }

  @Override
  public String createIndex(TableName table, String column) {
    // A BRIN index takes a few pages for millions of rows, so loading does not slow down.
    return "create index on " + table.toSql(this) + " using brin (" + column + ")";
  }

  @Override
  public List<String> beginDelivery() {
    return List.of(
        // A transaction whose connection has died unnoticed must release its lock on the mark.
        "set local lock_timeout = '" + LOCK_TIMEOUT_SECONDS + "s'",
        "set local idle_in_transaction_session_timeout = '10min'",
        // So that a row is refused when it is sent, and not at the commit.
        "set constraints all immediate");
  }

  @Override
  public Optional<String> analyze(String table) {
    return Optional.of("analyze " + table);
  }

  @Override
  public Optional<String> deferConstraints() {
    return Optional.of("set constraints all deferred");
  }

  @Override
  public String overridingIdentity() {
    return " overriding system value";
  }

  @Override
  public String foldTableName(String name) {
    return name;
  }
}
