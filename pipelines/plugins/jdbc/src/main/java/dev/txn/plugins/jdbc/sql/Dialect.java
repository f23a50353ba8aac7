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

/** Standard SQL and JDBC, for any driver. Subclasses have what their database does otherwise. */
public class Dialect {
  static final int SECONDS_TO_CONNECT = 20;
  static final int SECONDS_FOR_A_LOCK = 60;
  static final Pattern NUMBER = Pattern.compile("-?\\d{1,400}(\\.\\d{1,400})?([eE][-+]?\\d{1,3})?");

  /** Whatever a database would read as a number. */
  public static final Pattern LOOSE_NUMBER =
      Pattern.compile("\\s*+[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?\\s*+");

  private static final Pattern NEGATIVE_ZERO = Pattern.compile("-0*\\.?0*([eE][-+]?\\d+)?");

  /** Any decimal of this many digits can be told from its nearest double. */
  private static final MathContext DIGITS_OF_DOUBLE = new MathContext(15);

  /** The dialect that a URL names. It loads no driver. */
  public static Dialect of(String url) {
    if (url.startsWith("jdbc:postgresql:")) {
      return new PostgresDialect();
    } else if (url.startsWith("jdbc:mariadb:") || url.startsWith("jdbc:mysql:")) {
      return new MariaDbDialect();
    }
    return url.startsWith("jdbc:sqlite:") ? new SqliteDialect() : new Dialect();
  }

  /** Whether it has the temporary tables and joined updates that {@code key} needs. */
  public boolean canMerge() {
    return getClass() != Dialect.class;
  }

  /** Whether a decimal column keeps every digit that it has room for. */
  public boolean hasDecimals() {
    return true;
  }

  /** Null if no driver takes the URL. */
  @Nullable Connection connect(
      String url, Properties login, PluginContext context, boolean mayCreate) throws SQLException {
    for (ServiceLoader.Provider<Driver> provider :
        ServiceLoader.load(Driver.class, context.pluginLoader()).stream().toList()) {
      // Asking one of txn's own would cost the start of its native library.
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

  /** Part of a table's name. Databases that fold names to upper case need a plain one as it is. */
  public String tablePart(String name) {
    return getClass() == Dialect.class && name.matches("[A-Za-z]\\w*") ? name : quote(name);
  }

  boolean isMissingTable(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("42(P01|S0[234]|704|X05)");
  }

  /** Whether the failure is that of a row's values, and so would come again on any day. */
  public boolean refusesRow(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("2[123]...");
  }

  /** Whether it is a lost connection, a lock, a lack of room or a restart. */
  boolean mayPass(SQLException e) {
    return String.valueOf(e.getSQLState()).matches("(08|40|53|57|58)...|55P03|HYT0.");
  }

  /** The next step after a failure to connect. */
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

  /** What to select so that {@link #read} gets the column. */
  public String selected(String expression, TableColumn column) {
    return expression;
  }

  /** What sorts in the same way in ORDER BY as in a comparison with a parameter. */
  public String sortable(String expression, TableColumn column) {
    return expression;
  }

  /** Whether times are kept as text, in whatever spelling they were given. */
  public boolean keepsTimesAsText() {
    return false;
  }

  /** A value as text, which neither the JVM's time zone nor a double has touched. */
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

  /** Binds text as {@link #read} gives it, or as txn writes it. */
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

  /** Whether a number reaches the column unchanged, as far as its scale is not the reason. */
  public boolean holdsExactly(BigDecimal number, TableColumn column) {
    if (column.kind() != TableColumn.Kind.FLOAT) {
      return true;
    }
    return column.precision() == Float.BYTES
        ? number(Float.toString(number.floatValue()))
            .filter(nearest -> nearest.compareTo(number) == 0)
            .isPresent()
        : isDouble(number);
  }

  /** Whether a number column keeps text that is no number, where other databases refuse it. */
  public boolean keepsOtherText(TableColumn column) {
    return false;
  }

  /** The check for a type of this database's own, if the column has one that changes values. */
  public Optional<ValueCheck> checkOf(TableColumn column, ResultColumn given) {
    return Optional.empty();
  }

  /** Why the database would refuse or cut the name of a table or a column, if it would. */
  public Optional<String> objectionToName(String name) {
    return Optional.empty();
  }

  /** A user's query, as part of a prepared statement in which it has no parameters. */
  public String withoutParameters(String query) {
    return query;
  }

  /** What ends a query of at most so many rows. The driver enforces that in any case. */
  public String limit(int rows) {
    return canMerge() ? " limit " + rows : "";
  }

  /**
   * The type for a column of a table that txn creates. {@code keyColumns} is 0 unless it is one of
   * them.
   */
  public String typeFor(ResultColumn column, int keyColumns) {
    if (column.family().equals("DECIMAL") || column.family().matches("U?HUGEINT|UBIGINT")) {
      return "decimal(38," + column.scale() + ")";
    }
    return switch (column.family()) {
      case "BOOLEAN" -> "boolean";
      case "FLOAT", "DOUBLE" -> "double precision";
      case "DATE" -> "date";
      case "TIMESTAMP", "TIMESTAMP_S", "TIMESTAMP_MS" -> "timestamp(6)";
      case "TIMESTAMP WITH TIME ZONE" -> "timestamp(6) with time zone";
      case "BLOB" -> "blob";
      default -> column.isInteger() ? "bigint" : "varchar(4000)";
    };
  }

  /** What follows the columns in CREATE TABLE. */
  String tableOptions() {
    return "";
  }

  public String alterType(String column, String type) {
    return "alter column " + column + " set data type " + type;
  }

  /** An index on a column whose values mostly rise. */
  public String createIndex(TableName table, String column) {
    return "create index "
        + quote(table.indexName())
        + " on "
        + table.in(this)
        + " ("
        + column
        + ")";
  }

  Catalog catalog(JdbcConnection database) {
    return new Catalog() {};
  }

  /** Statements that start a database transaction which delivers rows. */
  public List<String> beginDelivery() {
    return List.of();
  }

  /** Sets columns of the table, called t, from the rows of a relation called s. */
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

  /** What tells the planner how large a table that was just filled is. */
  public Optional<String> analyze(String table) {
    return Optional.empty();
  }

  /** The exact sum of two values, neither of which is NULL. */
  public String sum(String left, String right, TableColumn column) {
    return left + " + " + right;
  }

  /** The condition that the left value sorts first, as it would in txn's own SQL. */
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
  public static Optional<BigDecimal> number(String text) {
    return NUMBER.matcher(text).matches() ? Optional.of(new BigDecimal(text)) : Optional.empty();
  }

  public static boolean isNegativeZero(String text) {
    return text.startsWith("-") && NEGATIVE_ZERO.matcher(text).matches();
  }

  /** Whether a double gives the number back. Java 17 prints some with a digit too many. */
  static boolean isDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    return Double.isFinite(nearest)
        && (BigDecimal.valueOf(nearest).compareTo(number) == 0
            || new BigDecimal(nearest).round(DIGITS_OF_DOUBLE).compareTo(number) == 0);
  }
}
