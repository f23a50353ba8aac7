package dev.txn.plugins.jdbc.types;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Maps the types of MariaDB and MySQL. */
public final class MariaDbTypes extends TypeMapping {
  /** The most characters of utf8mb4 in one index. */
  private static final int MAX_KEY_CHARS = 700;

  /** The most digits after the point in a decimal of MySQL. */
  private static final int MAX_SCALE = 30;

  /** The most digits in a decimal. */
  private static final int MAX_PRECISION = 65;

  private final boolean isMySql;

  public MariaDbTypes(boolean isMySql) {
    this.isMySql = isMySql;
  }

  @Override
  public Optional<ValueCheck> valueCheckFor(TableColumn column, ResultColumn given) {
    return MariaDbChecks.of(column, isMySql);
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
  public List<TableColumn> describe(
      ResultSetMetaData result, Connection connection, @Nullable String table) throws SQLException {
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
          statement.setString(2, table == null ? result.getTableName(i + 1) : table);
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
    if (ValueText.isNegativeZero(text)) {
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
  public String sum(String left, String right, TableColumn column, ResultColumn given) {
    if (!holdsAsText(column, given)) {
      return super.sum(left, right, column, given);
    }
    // The server would add the texts as doubles.
    String sum = numberOf(left, given) + " + " + numberOf(right, given);
    return isFloat(given) ? sum : "trim(trailing '.' from trim(trailing '0' from " + sum + "))";
  }

  @Override
  boolean holdsAsText(TableColumn column, ResultColumn given) {
    return column.typeName().matches("(var)?char|.*text|enum");
  }

  @Override
  String isLessAsNumbers(String left, String right, ResultColumn given) {
    return numberOf(left, given) + " < " + numberOf(right, given);
  }

  @Override
  String isLessAsBytes(String left, String right) {
    return bytesOf(left) + " < " + bytesOf(right);
  }

  /** Converts text to a number. Without concat, an enum would give the index of its member. */
  private static String numberOf(String text, ResultColumn given) {
    // Earlier values may have more places than the given type, so take all that a hugeint leaves.
    int scale = Math.max(given.scale(), MAX_PRECISION - DataType.HUGEINT.precision());
    return isFloat(given)
        ? "(concat(" + text + ") + 0e0)"
        : "cast(concat(%s) as decimal(%s,%s))".formatted(text, MAX_PRECISION, scale);
  }

  private static boolean isFloat(ResultColumn given) {
    return given.dataType().category() == DataType.Category.FLOAT;
  }

  private static String bytesOf(String text) {
    return "cast(convert(" + text + " using utf8mb4) as binary)";
  }

  @Override
  public String differs(String left, String right) {
    return "not (cast(" + left + " as binary) <=> cast(" + right + " as binary))";
  }

  @Override
  public String typeForStream(ResultColumn column, int keyColumns) {
    return switch (column.dataType()) {
      case FLOAT -> "float";
      case TIME -> "time(6)";
      default -> typeFor(column, keyColumns);
    };
  }

  @Override
  public String literalOf(Instant time) {
    return super.literalOf(time).replace("Z", "").replace('T', ' ');
  }
}
