package dev.txn.plugins.jdbc.types;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Maps between txn's types and a database's: it describes columns, reads and binds values exactly,
 * and builds the SQL that adds and compares them. It uses standard SQL and JDBC, and a subclass
 * overrides whatever its database does differently.
 */
public class TypeMapping {

  /** Whether a decimal column keeps every digit that it has room for. */
  public boolean hasDecimals() {
    return true;
  }

  public List<TableColumn> describe(
      ResultSetMetaData result, Connection connection, @Nullable String table) throws SQLException {
    List<TableColumn> columns = new ArrayList<>();
    for (int i = 1; i <= result.getColumnCount(); i++) {
      String typeName = String.valueOf(result.getColumnTypeName(i)).toLowerCase(Locale.ROOT);
      TableColumn.Kind kind = kindOf(result.getColumnType(i), typeName);
      int precision = result.getPrecision(i);
      int scale = result.getScale(i);
      if (kind == TableColumn.Kind.FLOAT) {
        precision = result.getColumnType(i) == Types.REAL ? Float.BYTES : Double.BYTES;
      } else if (kind == TableColumn.Kind.INTEGER) {
        scale = 0;
      } else if (kind == TableColumn.Kind.DECIMAL && precision == 0) {
        scale = -1;
      }
      columns.add(
          new TableColumn(
              result.getColumnLabel(i),
              kind,
              precision,
              scale,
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
    if (row.wasNull()) {
      return null;
    }
    return value instanceof byte[] bytes ? ValueText.hex(bytes) : String.valueOf(value);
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
        ? ValueText.parseNumber(Float.toString(number.floatValue()))
            .filter(nearest -> nearest.compareTo(number) == 0)
            .isPresent()
        : ValueText.fitsDouble(number);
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

  /** Returns the SQL for the exact sum of two values, neither of which is NULL. */
  public String sum(String left, String right, TableColumn column, ResultColumn given) {
    return left + " + " + right;
  }

  /**
   * Returns the condition that the left value sorts first, in the order that txn's own SQL uses.
   */
  public final String isLess(String left, String right, TableColumn column, ResultColumn given) {
    if (!holdsAsText(column, given)) {
      return left + " < " + right;
    } else if (given.isNumber()) {
      return isLessAsNumbers(left, right, given);
    } else if (given.dataType().category() == DataType.Category.TIMESTAMP) {
      // The Z of a whole second would sort after the point of a later fraction.
      return isLessAsBytes("replace(" + left + ", 'Z', '')", "replace(" + right + ", 'Z', '')");
    }
    return isLessAsBytes(left, right);
  }

  /**
   * Returns the check that refuses the values which {@link #isLess} would sort wrongly, if there
   * are any.
   */
  public final Optional<ValueCheck> orderCheckFor(TableColumn column, ResultColumn given) {
    boolean hasYear =
        given.dataType() == DataType.DATE
            || given.dataType().category() == DataType.Category.TIMESTAMP;
    return hasYear && holdsAsText(column, given)
        ? Optional.of(
            ValueCheck.refusing(
                column,
                text -> text.contains("BC") || text.indexOf('-') > "9999".length(),
                "is text, in which the year of %s does not sort in order for min or max"))
        : Optional.empty();
  }

  /**
   * Whether the column may hold the given values as text, which the database sorts by a collation.
   */
  boolean holdsAsText(TableColumn column, ResultColumn given) {
    return column.typeName().matches("text|varchar");
  }

  /** Compares two texts by the numbers that they spell. */
  String isLessAsNumbers(String left, String right, ResultColumn given) {
    return "cast(" + left + " as numeric) < cast(" + right + " as numeric)";
  }

  /** Compares two texts by their UTF-8 bytes. */
  String isLessAsBytes(String left, String right) {
    return left + " < " + right;
  }

  public String differs(String left, String right) {
    return left + " is distinct from " + right;
  }

  /**
   * As {@link #typeFor}, for a table that copies a stream. It keeps a float a float, so that
   * widening the column gives the same doubles as it does at the source.
   */
  public String typeForStream(ResultColumn column, int keyColumns) {
    return typeFor(column, keyColumns);
  }

  /** Returns a time as a literal, for a column that {@link #typeFor} has made for such times. */
  public String literalOf(Instant time) {
    return "'" + time.truncatedTo(ChronoUnit.MICROS) + "'";
  }
}
