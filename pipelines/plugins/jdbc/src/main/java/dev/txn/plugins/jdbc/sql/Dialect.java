package dev.txn.plugins.jdbc.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.PluginContext;
import dev.txn.api.output.ResultColumn;
import java.math.BigDecimal;
import java.math.MathContext;
import java.sql.Connection;
import java.sql.Driver;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.ServiceLoader;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Builds SQL and converts values using standard SQL and JDBC, which serves any driver. A subclass
 * overrides whatever its database does differently.
 */
public class Dialect {
  static final int CONNECT_TIMEOUT_SECONDS = 20;
  static final int LOCK_TIMEOUT_SECONDS = 60;
  static final Pattern NUMBER = Pattern.compile("-?\\d{1,400}(\\.\\d{1,400})?([eE][-+]?\\d{1,3})?");

  /** Matches any text that a database would read as a number. */
  public static final Pattern LOOSE_NUMBER =
      Pattern.compile("\\s*+[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?\\s*+");

  private static final Pattern NEGATIVE_ZERO = Pattern.compile("-0*\\.?0*([eE][-+]?\\d+)?");

  /** Any decimal with this many digits can be recovered from its nearest double. */
  private static final MathContext DIGITS_OF_DOUBLE = new MathContext(15);

  /** Returns the dialect for a URL, without loading a driver. */
  public static Dialect of(String url) {
    if (url.startsWith("jdbc:postgresql:")) {
      return new PostgresDialect();
    } else if (url.startsWith("jdbc:mariadb:") || url.startsWith("jdbc:mysql:")) {
      return new MariaDbDialect();
    }
    return url.startsWith("jdbc:sqlite:") ? new SqliteDialect() : new Dialect();
  }

  /** Whether the database has the temporary tables and joined updates that {@code key} needs. */
  public boolean canMerge() {
    return getClass() != Dialect.class;
  }

  /** Whether a decimal column keeps every digit that it has room for. */
  public boolean hasDecimals() {
    return true;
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

  List<TableColumn> describe(
      ResultSetMetaData result, Connection connection, @Nullable TableName table)
      throws SQLException {
    List<TableColumn> columns = new ArrayList<>();
    for (int i = 1; i <= result.getColumnCount(); i++) {
      String typeName = String.valueOf(result.getColumnTypeName(i)).toLowerCase(Locale.ROOT);
      TableColumn.Kind kind = kindOf(result.getColumnType(i), typeName);
      int precision =
          kind == TableColumn.Kind.FLOAT
              ? (result.getColumnType(i) == Types.REAL ? Float.BYTES : Double.BYTES)
              : result.getPrecision(i);
      columns.add(
          new TableColumn(
              result.getColumnLabel(i),
              kind,
              precision,
              kind == TableColumn.Kind.DECIMAL && precision == 0
                  ? -1
                  : kind == TableColumn.Kind.INTEGER ? 0 : result.getScale(i),
              result.isNullable(i) != ResultSetMetaData.columnNoNulls,
              typeName));
    }
    return columns;
  }

  TableColumn.Kind kindOf(int jdbcType, String typeName) {
    return switch (jdbcType) {
      case Types.BOOLEAN, Types.BIT -> TableColumn.Kind.BOOLEAN;
      case Types.TINYINT, Types.SMALLINT, Types.INTEGER, Types.BIGINT -> TableColumn.Kind.INTEGER;
      case Types.NUMERIC, Types.DECIMAL -> TableColumn.Kind.DECIMAL;
      case Types.REAL, Types.FLOAT, Types.DOUBLE -> TableColumn.Kind.FLOAT;
      case Types.BINARY, Types.VARBINARY, Types.LONGVARBINARY, Types.BLOB ->
          typeName.equals("uuid") ? TableColumn.Kind.TEXT : TableColumn.Kind.BINARY;
      case Types.DATE -> TableColumn.Kind.DATE;
      case Types.TIMESTAMP -> TableColumn.Kind.TIMESTAMP;
      case Types.TIMESTAMP_WITH_TIMEZONE -> TableColumn.Kind.TIMESTAMPTZ;
      default -> TableColumn.Kind.TEXT;
    };
  }

  /** Returns the expression to select, so that {@link #read} gets the column's exact value. */
  public String selectExpression(String expression, TableColumn column) {
    return expression;
  }

  /**
   * Returns an expression that orders the same way in ORDER BY as when compared with a parameter.
   */
  public String sortExpression(String expression, TableColumn column) {
    return expression;
  }

  /** Whether times are kept as text, in whatever spelling they were given. */
  public boolean keepsTimesAsText() {
    return false;
  }

  /** Reads a value as text, without passing it through the JVM's time zone or a double. */
  public @Nullable String read(ResultSet row, int index, TableColumn column) throws SQLException {
    Object value =
        switch (column.kind()) {
          case BOOLEAN -> row.getBoolean(index);
          case BINARY -> row.getBytes(index);
          case DATE -> row.getObject(index, LocalDate.class);
          case TIMESTAMP -> row.getObject(index, LocalDateTime.class);
          case TIMESTAMPTZ -> row.getObject(index, OffsetDateTime.class);
          default -> row.getString(index);
        };
    return row.wasNull()
        ? null
        : value instanceof byte[] bytes ? hex(bytes) : String.valueOf(value);
  }

  /** Binds a value, given as text in the notation of {@link #read} or of txn's staged files. */
  public void bind(
      PreparedStatement statement, int index, @Nullable String text, TableColumn column)
      throws SQLException {
    try {
      statement.setObject(index, text == null ? null : valueOf(text, column));
    } catch (IllegalArgumentException | DateTimeException e) {
      throw column.refusal("cannot take this value");
    }
  }

  Object valueOf(String text, TableColumn column) {
    return switch (column.kind()) {
      case BOOLEAN -> text.matches("true|false") ? Boolean.valueOf(text) : text;
      case INTEGER, DECIMAL -> new BigDecimal(text);
      case FLOAT -> Double.valueOf(text.replace("inf", "Infinity").replace("nan", "NaN"));
      case BINARY -> HexFormat.of().parseHex(text, 2, text.length());
      case DATE -> LocalDate.parse(text);
      case TIMESTAMP ->
          DateTimeFormatter.ISO_DATE_TIME.parse(text.replace(' ', 'T'), LocalDateTime::from);
      case TIMESTAMPTZ -> OffsetDateTime.parse(text.replace(' ', 'T'));
      default -> text;
    };
  }

  /** Whether the column stores the number unchanged. The caller checks the column's scale. */
  public boolean holdsExactly(BigDecimal number, TableColumn column) {
    if (column.kind() != TableColumn.Kind.FLOAT) {
      return true;
    }
    return column.precision() == Float.BYTES
        ? parseNumber(Float.toString(number.floatValue()))
            .filter(nearest -> nearest.compareTo(number) == 0)
            .isPresent()
        : fitsDouble(number);
  }

  /** Whether a number column stores text that is not a number, which most databases refuse. */
  public boolean keepsNonNumericText(TableColumn column) {
    return false;
  }

  /** Returns a check for the column, if it has a database-specific type that can change values. */
  public Optional<ValueCheck> valueCheckFor(TableColumn column, ResultColumn given) {
    return Optional.empty();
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

  /**
   * Returns the type for a column of a table that txn creates. {@code keyColumns} is the number of
   * key columns if this column is part of the key, and otherwise 0.
   */
  public String typeFor(ResultColumn column, int keyColumns) {
    return switch (TableColumn.Kind.toHold(column.dataType())) {
      case BOOLEAN -> "boolean";
      case INTEGER -> "bigint";
      case DECIMAL -> "decimal(38," + column.scale() + ")";
      case FLOAT -> "double precision";
      case BINARY -> "blob";
      case DATE -> "date";
      case TIMESTAMP -> "timestamp(6)";
      case TIMESTAMPTZ -> "timestamp(6) with time zone";
      case TEXT, JSON, ARRAY, ANY -> "varchar(4000)";
    };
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

  /** Returns the SQL for the exact sum of two values, neither of which is NULL. */
  public String sum(String left, String right, TableColumn column) {
    return left + " + " + right;
  }

  /**
   * Returns the condition that the left value sorts first, in the order that txn's own SQL uses.
   */
  public String isLess(String left, String right, TableColumn column, ResultColumn given) {
    return left + " < " + right;
  }

  public String differs(String left, String right) {
    return left + " is distinct from " + right;
  }

  public static String hex(byte[] bytes) {
    return "\\x" + HexFormat.of().formatHex(bytes);
  }

  /** Empty unless the text is a finite number of a sane length. */
  public static Optional<BigDecimal> parseNumber(String text) {
    return NUMBER.matcher(text).matches() ? Optional.of(new BigDecimal(text)) : Optional.empty();
  }

  public static boolean isNegativeZero(String text) {
    return text.startsWith("-") && NEGATIVE_ZERO.matcher(text).matches();
  }

  /**
   * Whether the number survives conversion to a double and back. The second comparison is needed
   * since Java 17 prints some doubles with one digit too many.
   */
  static boolean fitsDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    return Double.isFinite(nearest)
        && (BigDecimal.valueOf(nearest).compareTo(number) == 0
            || new BigDecimal(nearest).round(DIGITS_OF_DOUBLE).compareTo(number) == 0);
  }
}
