package dev.txn.plugins.jdbc.sql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.PluginContext;
import dev.txn.plugins.jdbc.types.MariaDbTypes;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The dialect of MariaDB, and of MySQL, which txn reaches through the same driver. */
final class MariaDbDialect extends Dialect {

  /**
   * The error codes that refuse a row but have a vague SQL state: truncated data, a wrong value for
   * the type, a trigger's refusal, and a failed CHECK constraint.
   */
  private static final Set<Integer> ROW_REFUSAL_CODES = Set.of(1265, 1366, 1644, 3819);

  /**
   * The error codes of transient failures: a full disk, a full table, too many connections, a
   * shutdown, a lock timeout, a killed connection, and a connection that was idle for too long.
   */
  private static final Set<Integer> TRANSIENT_CODES =
      Set.of(1021, 1114, 1040, 1053, 1205, 1927, 4031);

  private static final Set<Integer> DUPLICATE_CODES = Set.of(1062, 1586);
  private static final Set<Integer> FOREIGN_KEY_CODES = Set.of(1216, 1217, 1451, 1452);

  private static final int MAX_NAME_CHARS = 64;

  /**
   * The SQL modes that change values, and are turned off. Other modes stay on, since a user's query
   * may need their syntax.
   */
  private static final Set<String> UNWANTED_MODES =
      Set.of("", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH");

  private static final int UNKNOWN_DATABASE = 1049;

  private boolean isMySql;

  MariaDbDialect() {
    super(new MariaDbTypes(false));
  }

  @Override
  @Nullable Connection connect(
      String url, Properties login, PluginContext context, boolean mayCreate) throws SQLException {

    login.putAll(
        Map.of(
            "connectTimeout",
            "" + CONNECT_TIMEOUT_SECONDS * 1000,
            "tinyInt1isBit",
            "false",
            "yearIsDateType",
            "false",
            "allowLocalInfile",
            "false"));
    Connection connection =
        new org.mariadb.jdbc.Driver()
            .connect(url.replaceFirst("^jdbc:mysql:", "jdbc:mariadb:"), login);
    if (connection != null) {
      isMySql = !connection.getMetaData().getDatabaseProductName().contains("MariaDB");
      types = new MariaDbTypes(isMySql);
      configureSession(connection);
    }
    return connection;
  }

  private static void configureSession(Connection connection) throws SQLException {
    // Without strict mode, a value that does not fit is cut to size.
    StringJoiner modes = new StringJoiner(",").add("STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO");
    try (Statement statement = connection.createStatement();
        ResultSet present = statement.executeQuery("select @@sql_mode limit 1")) {
      present.next();
      Stream.of(requireNonNullElse(present.getString(1), "").split(","))
          .filter(mode -> !UNWANTED_MODES.contains(mode))
          .forEach(modes::add);
      statement.execute(
          "set time_zone = '+00:00', sql_select_limit = 18446744073709551615, sql_auto_is_null = 0,"
              + " sql_safe_updates = 0, sql_mode = '"
              + modes
              + "'");
    }
    // READ UNCOMMITTED reads rows that may be rolled back, and SERIALIZABLE makes a reader lock
    // rows.
    int isolation = connection.getTransactionIsolation();
    if (isolation == Connection.TRANSACTION_READ_UNCOMMITTED
        || isolation == Connection.TRANSACTION_SERIALIZABLE) {
      connection.setTransactionIsolation(Connection.TRANSACTION_REPEATABLE_READ);
    }
  }

  @Override
  String loginHint(SQLException e) {
    return String.valueOf(e.getMessage()).contains("RSA public key")
        ? "MySQL takes a password only when it is encrypted. Add sslMode=verify-full or"
            + " serverRsaPublicKeyFile=FILE to \"url\", or allowPublicKeyRetrieval=true on a"
            + " network that you trust. If this login has worked before, check \"password\" too"
        : super.loginHint(e);
  }

  @Override
  Catalog catalog(JdbcConnection database) {
    return new MariaDbCatalog(database);
  }

  @Override
  public Optional<String> nameProblem(String name) {
    return name.length() > MAX_NAME_CHARS || name.endsWith(" ")
        ? Optional.of(
            "a name in MariaDB or MySQL has at most "
                + MAX_NAME_CHARS
                + " characters, and does not end in a space")
        : Optional.empty();
  }

  /**
   * For a table in a missing schema, MySQL reports an unknown database, and MariaDB an unknown
   * table.
   */
  @Override
  boolean isMissingTable(SQLException e) {
    return super.isMissingTable(e) || (isMySql && e.getErrorCode() == UNKNOWN_DATABASE);
  }

  @Override
  public String quote(String name) {
    return '`' + name.replace("`", "``") + '`';
  }

  @Override
  public boolean refusesRow(SQLException e) {
    return super.refusesRow(e) || ROW_REFUSAL_CODES.contains(e.getErrorCode());
  }

  @Override
  boolean isTransient(SQLException e) {
    return super.isTransient(e) || TRANSIENT_CODES.contains(e.getErrorCode());
  }

  @Override
  String tableOptions() {
    // Under any other collation, "a", "A" and "a " would be one key.
    return " engine = InnoDB default character set utf8mb4 collate "
        + (isMySql ? "utf8mb4_0900_bin" : "utf8mb4_nopad_bin");
  }

  @Override
  public String alterType(String column, String type) {
    return "modify " + column + " " + type;
  }

  @Override
  public String updateFrom(
      String table, String relation, String condition, Map<String, String> values) {
    return "update "
        + table
        + " as t join "
        + relation
        + " as s on "
        + condition
        + " set "
        + values.entrySet().stream()
            .map(each -> "t." + each.getKey() + " = " + each.getValue())
            .collect(joining(", "));
  }

  @Override
  public String deleteKeys(String table, List<String> key, String query) {
    // Only this form of DELETE turns the subquery into a join.
    return "delete "
        + table
        + " from "
        + table
        + " where ("
        + String.join(", ", key)
        + ") in ("
        + query
        + ")";
  }

  @Override
  public String dropTemporary(String table) {
    // Without TEMPORARY, DROP TABLE would commit the transaction.
    return "drop temporary table " + table;
  }

  @Override
  public boolean violatesUniqueIndex(SQLException e) {
    return DUPLICATE_CODES.contains(e.getErrorCode());
  }

  @Override
  public boolean violatesForeignKey(SQLException e) {
    return FOREIGN_KEY_CODES.contains(e.getErrorCode());
  }

  @Override
  public Optional<String> tableNameProblem(String name) {
    return name.codePoints().anyMatch(Character::isSupplementaryCodePoint)
        ? Optional.of("a name in MariaDB or MySQL has no character above U+FFFF")
        : nameProblem(name);
  }
}
