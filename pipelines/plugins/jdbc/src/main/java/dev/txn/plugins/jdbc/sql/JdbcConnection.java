package dev.txn.plugins.jdbc.sql;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.PluginContext;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import org.jspecify.annotations.Nullable;

/**
 * One connection, which is opened when it is needed, and given up after any failure, so that the
 * next try starts clean.
 */
public final class JdbcConnection implements AutoCloseable {
  /** The rows that a driver holds at once. */
  private static final int FETCHED = 1000;

  /** Only for a peer that has vanished. A statement may well take minutes. */
  private static final int MILLIS_OF_SILENCE = 3_600_000;

  private final ConnectionSettings login;
  private final PluginContext context;
  private final Dialect dialect;
  private final boolean mayCreate;
  private volatile @Nullable Connection connection;

  /** Statements in one database transaction. */
  public interface Work<T> {
    T run() throws SQLException, IOException;
  }

  /** {@code mayCreate} is for a database that is a file. */
  public JdbcConnection(ConnectionSettings login, PluginContext context, boolean mayCreate) {
    this.login = login;
    this.context = context;
    this.dialect = Dialect.of(login.url());
    this.mayCreate = mayCreate;
  }

  public Dialect dialect() {
    return dialect;
  }

  public Catalog catalog() {
    return dialect.catalog(this);
  }

  /** What follows the columns in CREATE TABLE. It connects, since that depends on the server. */
  public String tableOptions() {
    return transaction(
        () -> {
          connection();
          return dialect.tableOptions();
        });
  }

  public boolean isFile() {
    return dialect instanceof SqliteDialect;
  }

  /** Empty unless the database is a file. */
  public static Optional<Path> fileOf(ConnectionSettings login, Path pipelineFolder) {
    return Dialect.of(login.url()) instanceof SqliteDialect
        ? Optional.of(SqliteDialect.fileOf(login.url(), pipelineFolder))
        : Optional.empty();
  }

  /** Whether it is a file that connecting would create. */
  public boolean isYetToBeCreated() {
    if (!isFile() || login.url().contains(":memory:")) {
      return false;
    }
    Path file = SqliteDialect.fileOf(login.url(), context.pipelineFolder());
    return !Files.exists(file) && Files.isDirectory(requireNonNull(file.getParent()));
  }

  /** Does the work and commits. A failure of the commit itself has an unknown outcome. */
  public <T> T transaction(Work<T> work) {
    boolean isCommitting = false;
    try {
      T result = work.run();
      isCommitting = true;
      connection().commit();
      return result;
    } catch (SQLException e) {
      throw failure(e, isCommitting);
    } catch (IOException e) {
      close();
      throw TxnException.of(Fault.PASSING, login.place(), e);
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Gives the connection up, and puts the failure into words. */
  public TxnException failure(SQLException e, boolean isCommitting) {
    boolean wasConnected = connection != null;
    close();
    // The cause is left out, since its text is not masked.
    return new TxnException(
        dialect.mayPass(e)
            ? (isCommitting ? Fault.OUTCOME_UNKNOWN : Fault.PASSING)
            : Fault.PERMANENT,
        (wasConnected ? "" : "cannot connect to ") + login.place() + ": " + reason(e),
        wasConnected ? null : dialect.loginHint(e));
  }

  /** The database's own words, on one line. */
  public String reason(SQLException e) {
    SQLException root =
        e instanceof java.sql.BatchUpdateException && e.getNextException() != null
            ? e.getNextException()
            : e;
    return login
        .masked(String.valueOf(root.getMessage()))
        .replaceFirst("^(ERROR|FATAL): |^\\(conn=-?\\d+\\) ", "")
        .replaceFirst("(?s)\\s+(Where: COPY|Position:|Detail: Failing row).*", "")
        .replaceAll("\\s+", " ");
  }

  public Connection connection() throws SQLException {
    Connection open = connection;
    if (open == null) {
      Properties properties = new Properties();
      Optional.ofNullable(login.user()).ifPresent(user -> properties.put("user", user));
      Optional.ofNullable(login.password())
          .ifPresent(password -> properties.put("password", password.value()));
      open = dialect.connect(login.url(), properties, context, mayCreate);
      if (open == null) {
        throw new TxnException(
            Fault.PERMANENT,
            "no driver takes " + login.place(),
            "txn has drivers for jdbc:postgresql:, jdbc:mariadb:, jdbc:mysql: and jdbc:sqlite:. For"
                + " another, put its jar on TXN_PLUGIN_PATH");
      }
      connection = open;
      open.setAutoCommit(false);
      if (dialect.canMerge() && open.getNetworkTimeout() == 0) {
        open.setNetworkTimeout(Runnable::run, MILLIS_OF_SILENCE);
      }
    }
    return open;
  }

  /**
   * The columns of a table, in a database transaction of its own; empty if there is no such table.
   */
  public Optional<List<TableColumn>> describe(TableName table) {
    return transaction(
        () -> {
          try {
            return Optional.of(describe(table.in(dialect), table));
          } catch (SQLException e) {
            if (!dialect.isMissingTable(e)) {
              throw e;
            }
            connection().rollback();
            return Optional.empty();
          }
        });
  }

  public List<TableColumn> describe(String relation, @Nullable TableName table)
      throws SQLException {
    try (Statement statement = connection().createStatement();
        ResultSet none = statement.executeQuery("select * from " + relation + " s where 1 = 0")) {
      return dialect.describe(none.getMetaData(), connection(), table);
    }
  }

  /** A statement whose result streams. The caller closes it. */
  public PreparedStatement prepare(String sql) throws SQLException {
    PreparedStatement statement = connection().prepareStatement(sql);
    statement.setFetchSize(FETCHED);
    return statement;
  }

  /** Returns the number of rows that it has found to change. */
  public long execute(String sql, @Nullable Object... parameters) throws SQLException {
    try (PreparedStatement statement = bound(sql, parameters)) {
      statement.execute();
      return statement.getUpdateCount();
    }
  }

  /** A small result, as text. */
  public List<List<String>> query(String sql, @Nullable Object... parameters) throws SQLException {
    List<List<String>> rows = new ArrayList<>();
    try (PreparedStatement statement = bound(sql, parameters);
        ResultSet result = statement.executeQuery()) {
      while (result.next()) {
        List<String> row = new ArrayList<>();
        for (int i = 1; i <= result.getMetaData().getColumnCount(); i++) {
          row.add(String.valueOf(result.getString(i)));
        }
        rows.add(row);
      }
    }
    return rows;
  }

  /** Breaks off whatever another thread is waiting for. */
  @SuppressWarnings("EmptyCatch")
  public void abort() {
    Connection open = connection;
    try {
      if (open != null) {
        open.abort(Runnable::run);
      }
    } catch (SQLException e) {
      // The driver cannot, and the attempt is left to end by itself.
    }
  }

  @Override
  @SuppressWarnings("EmptyCatch")
  public void close() {
    try (Connection open = connection) {
      connection = null;
      if (open != null) {
        // Some drivers commit on close.
        open.rollback();
      }
    } catch (SQLException e) {
      // It is broken, and the database rolls back on its own.
    }
  }

  private PreparedStatement bound(String sql, @Nullable Object... parameters) throws SQLException {
    PreparedStatement statement = connection().prepareStatement(sql);
    for (int i = 0; i < parameters.length; i++) {
      statement.setObject(i + 1, parameters[i]);
    }
    return statement;
  }
}
