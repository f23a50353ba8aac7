package dev.txn.plugins.jdbc.sql;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.PluginContext;
import dev.txn.api.output.ResultColumn;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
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
  /** The most characters of utf8mb4 in one index. */
  private static final int MAX_KEY_CHARS = 700;

  /** The most digits after the point in a decimal of MySQL. */
  private static final int MAX_SCALE = 30;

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

  private static final int MAX_NAME_CHARS = 64;

  /**
   * The SQL modes that change values, and are turned off. Other modes stay on, since a user's query
   * may need their syntax.
   */
  private static final Set<String> UNWANTED_MODES =
      Set.of("", "EMPTY_STRING_IS_NULL", "PAD_CHAR_TO_FULL_LENGTH");

  private static final int UNKNOWN_DATABASE = 1049;

  private boolean isMySql;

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
  public Optional<ValueCheck> valueCheckFor(TableColumn column, ResultColumn given) {
    return MariaDbChecks.of(column, isMySql);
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
  TableColumn.Kind kindOf(int jdbcType, String typeName) {
    return switch (typeName) {
      // A timestamp is stored in UTC, unlike a datetime.
      case "timestamp" -> TableColumn.Kind.TIMESTAMPTZ;
      case "json" -> TableColumn.Kind.JSON;
      case "bit", "year", "boolean" -> TableColumn.Kind.INTEGER;
      default -> super.kindOf(jdbcType, typeName);
    };
  }

  @Override
  public String selectExpression(String expression, TableColumn column) {
    return switch (column.kind()) {
      case DATE, TIMESTAMP -> "cast(" + expression + " as char)";
      case TIMESTAMPTZ -> "concat(" + expression + ", 'Z')";
      // Without "+ 0", a bit column would arrive as bytes, and a zerofill column with leading
      // zeros.
      case INTEGER -> expression + " + 0";
      // The server prints a float with only six digits, so make it a double. Multiply, since adding
      // zero would lose the sign of -0.0.
      case FLOAT -> expression + " * 1e0";
      default -> expression;
    };
  }

  /**
   * Converts an enum or a set to text, since it sorts by its index in the definition but compares
   * as text.
   */
  @Override
  public String sortExpression(String expression, TableColumn column) {
    return column.typeName().matches("enum|set") ? "concat(" + expression + ")" : expression;
  }

  @Override
  List<TableColumn> describe(
      ResultSetMetaData result, Connection connection, @Nullable TableName table)
      throws SQLException {
    List<TableColumn> columns = new ArrayList<>(super.describe(result, connection, table));
    // The driver reports enum and set columns as char, so look up the declared type.
    try (PreparedStatement statement =
        connection.prepareStatement(
            "select data_type from information_schema.columns where table_schema = ? and table_name"
                + " = ? and column_name = ?")) {
      for (int i = 0; i < columns.size(); i++) {
        TableColumn column = columns.get(i);
        if (column.typeName().equals("char")) {
          statement.setString(1, result.getCatalogName(i + 1));
          statement.setString(2, table == null ? result.getTableName(i + 1) : table.name());
          statement.setString(3, result.getColumnName(i + 1));
          try (ResultSet type = statement.executeQuery()) {
            // A query's column that cannot be traced to a table may be an enum, so treat it as an
            // enum.
            columns.set(
                i,
                new TableColumn(
                    column.name(),
                    column.kind(),
                    column.precision(),
                    column.scale(),
                    column.isNullable(),
                    type.next() ? type.getString(1) : "enum"));
          }
        }
      }
    }
    return columns;
  }

  @Override
  public @Nullable String read(ResultSet row, int index, TableColumn column) throws SQLException {
    String text =
        column.kind() == TableColumn.Kind.BINARY
            ? super.read(row, index, column)
            : row.getString(index);
    return text != null && isSinglePrecision(column)
        ? Float.toString((float) Double.parseDouble(text))
        : text;
  }

  @Override
  Object valueOf(String text, TableColumn column) {
    return switch (column.kind()) {
      case DATE, TIMESTAMP, TIMESTAMPTZ -> text.replace("Z", "").replace('T', ' ');
      case FLOAT -> floatOf(text, column);
      default -> super.valueOf(text, column);
    };
  }

  private static Object floatOf(String text, TableColumn column) {
    if (isNegativeZero(text)) {
      // Sent as a number, -0.0 would be read as a decimal, which has no negative zero.
      return text;
    }
    // The server compares as doubles, so a float must be sent as exactly the value that is stored.
    BigDecimal number = new BigDecimal(text);
    return isSinglePrecision(column) ? (double) number.floatValue() : number.doubleValue();
  }

  private static boolean isSinglePrecision(TableColumn column) {
    return column.kind() == TableColumn.Kind.FLOAT && column.precision() == Float.BYTES;
  }

  @Override
  public String typeFor(ResultColumn column, int keyColumns) {
    int length = MAX_KEY_CHARS / Math.max(1, keyColumns);
    return switch (TableColumn.Kind.toHold(column.dataType())) {
      // The timestamp type, which has a time zone, ends in 2038.
      case TIMESTAMP, TIMESTAMPTZ -> "datetime(6)";
      case BINARY -> keyColumns == 0 ? "longblob" : "varbinary(" + length + ")";
      case TEXT, JSON -> keyColumns == 0 ? "longtext" : "varchar(" + length + ")";
      case DECIMAL ->
          column.scale() > MAX_SCALE ? "varchar(41)" : super.typeFor(column, keyColumns);
      default -> super.typeFor(column, keyColumns);
    };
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
  public String isLess(String left, String right, TableColumn column, ResultColumn given) {
    return column.typeName().matches("(var)?char|.*text|enum")
        ? bytesOf(left) + " < " + bytesOf(right)
        : super.isLess(left, right, column, given);
  }

  private static String bytesOf(String text) {
    return "cast(convert(" + text + " using utf8mb4) as binary)";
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
  public String differs(String left, String right) {
    return "not (cast(" + left + " as binary) <=> cast(" + right + " as binary))";
  }
}
