package dev.txn.plugins.jdbc.sql;

import dev.txn.api.PluginContext;
import dev.txn.api.output.ResultColumn;
import java.io.IOException;
import java.io.OutputStream;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import org.postgresql.PGConnection;
import org.postgresql.copy.PGCopyOutputStream;

/** PostgreSQL. Its own text for every type reads back exactly, so values go both ways as that. */
public final class Postgres extends Dialect {
  private static final int COPY_BUFFER = 1 << 17;

  /** Writes CSV into a COPY. */
  public interface Csv {
    void writeTo(OutputStream out) throws IOException, SQLException;
  }

  /** Loads rows through COPY. */
  public void copy(Database database, String table, String columns, Csv rows)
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
    // It would quote a URL that it cannot parse, password and all.
    java.util.logging.LogManager.getLogManager().reset();
    login.putAll(
        Map.of(
            "ApplicationName",
            "txn",
            "loginTimeout",
            "" + SECONDS_TO_CONNECT,
            "tcpKeepAlive",
            "true",
            // Past this threshold, results would come in binary, and the driver would spell them.
            "prepareThreshold",
            "0"));
    Connection connection = new org.postgresql.Driver().connect(url, login);
    if (connection != null) {
      try (Statement statement = connection.createStatement()) {
        // The driver passes the JVM's zone on.
        statement.execute("set time zone 'UTC'");
      }
    }
    return connection;
  }

  @Override
  public boolean refusesRow(SQLException e) {
    // A trigger's own refusal, and a value too large for its index.
    return super.refusesRow(e) || String.valueOf(e.getSQLState()).matches("P0001|54000");
  }

  @Override
  TableColumn.Kind kindOf(int jdbcType, String typeName) {
    return switch (typeName) {
      case "timestamptz" -> TableColumn.Kind.TIMESTAMPTZ;
      case "json", "jsonb" -> TableColumn.Kind.JSON;
      case "money", "bit" -> TableColumn.Kind.TEXT;
      default ->
          jdbcType == Types.ARRAY ? TableColumn.Kind.ARRAY : super.kindOf(jdbcType, typeName);
    };
  }

  @Override
  public String selected(String expression, TableColumn column) {
    return column.kind() == TableColumn.Kind.ARRAY ? "to_json(" + expression + ")" : expression;
  }

  @Override
  public @Nullable String read(ResultSet row, int index, TableColumn column) throws SQLException {
    return column.kind() == TableColumn.Kind.BOOLEAN || column.kind() == TableColumn.Kind.BINARY
        ? super.read(row, index, column)
        : row.getString(index);
  }

  @Override
  public void bind(
      PreparedStatement statement, int index, @Nullable String text, TableColumn column)
      throws SQLException {
    statement.setObject(index, text, Types.OTHER);
  }

  @Override
  public String typeFor(ResultColumn column, int keyColumns) {
    String standard = super.typeFor(column, keyColumns);
    return switch (column.family()) {
      case "BLOB" -> "bytea";
      case "UUID" -> "uuid";
      // Unlike jsonb it keeps the text as it is, but it cannot be compared.
      case "JSON" -> keyColumns == 0 ? "json" : "text";
      default -> standard.startsWith("varchar") ? "text" : standard;
    };
  }

  @Override
  public String createIndex(TableName table, String column) {
    // A few pages for millions of rows, so loading does not slow down.
    return "create index on " + table.in(this) + " using brin (" + column + ")";
  }

  @Override
  public List<String> beginDelivery() {
    return List.of(
        // A transaction whose connection has died unseen must give its lock on the mark up.
        "set local lock_timeout = '" + SECONDS_FOR_A_LOCK + "s'",
        "set local idle_in_transaction_session_timeout = '10min'",
        // So that a row is refused when it is sent, and not at the commit.
        "set constraints all immediate");
  }

  @Override
  public Optional<String> analyze(String table) {
    return Optional.of("analyze " + table);
  }

  @Override
  public String isLess(String left, String right, TableColumn column, ResultColumn given) {
    return left
        + " < "
        + right
        + (column.typeName().matches("text|varchar") ? " collate \"C\"" : "");
  }

  @Override
  public String differs(String left, String right) {
    return super.differs(left + "::text", right + "::text");
  }
}
