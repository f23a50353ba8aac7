package dev.txn.plugins.jdbc.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.output.ResultColumn;
import java.math.BigDecimal;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Maps the types of SQLite. SQLite has no decimals, and a column's type is only an affinity, so
 * each value is checked on its own.
 */
public final class SqliteTypes extends TypeMapping {

  private static final char REPLACEMENT = 0xFFFD;

  private static final Pattern DIGITS = Pattern.compile("\\((\\d\\d?), *(\\d\\d?)\\)");

  @Override
  public boolean keepsNonNumericText(TableColumn column) {
    return column.kind() != TableColumn.Kind.FLOAT;
  }

  /**
   * A type that SQLite does not know, such as date or string, turns text into a number if it can.
   */
  @Override
  public Optional<ValueCheck> valueCheckFor(TableColumn column, ResultColumn given) {
    boolean prefersNumbers =
        (column.kind() == TableColumn.Kind.TEXT || column.kind() == TableColumn.Kind.BOOLEAN)
            && !column.definition().type().matches("|.*(char|clob|text).*");
    return prefersNumbers
        ? Optional.of(
            ValueCheck.refusing(
                column,
                text -> SqliteNumbers.isChangedByAffinity(text, given.isNumber()),
                "would turn %s into a number that is spelt differently"))
        : Optional.empty();
  }

  @Override
  public boolean hasDecimals() {
    return false;
  }

  @Override
  public boolean keepsTimesAsText() {
    return true;
  }

  @Override
  public List<TableColumn> describe(
      ResultSetMetaData result, Connection connection, @Nullable String table) throws SQLException {
    // For a column with no type, the driver makes one up.
    Map<String, String> declared = new HashMap<>();
    try (PreparedStatement statement =
        connection.prepareStatement("select name, lower(type) from pragma_table_xinfo(?)")) {
      statement.setString(1, table == null ? "" : table);
      try (ResultSet rows = statement.executeQuery()) {
        while (rows.next()) {
          declared.put(rows.getString(1), rows.getString(2));
        }
      }
    }
    List<TableColumn> columns = new ArrayList<>();
    for (int i = 1; i <= result.getColumnCount(); i++) {
      String type =
          declared.getOrDefault(
              result.getColumnLabel(i),
              result.getColumnTypeName(i).toLowerCase(Locale.ROOT).replaceFirst("^numeric$", ""));
      Matcher digits = DIGITS.matcher(type);
      TableColumn.Kind kind = kindOf(0, type);
      boolean hasDigits = kind == TableColumn.Kind.DECIMAL && digits.find();
      columns.add(
          new TableColumn(
              result.getColumnLabel(i),
              kind,
              hasDigits ? Integer.parseInt(digits.group(1)) : 0,
              hasDigits ? Integer.parseInt(digits.group(2)) : -1,
              true,
              type));
    }
    return columns;
  }

  @Override
  TableColumn.Kind kindOf(int jdbcType, String typeName) {
    return Stream.of(
            Map.entry("", TableColumn.Kind.ANY),
            Map.entry(".*int.*", TableColumn.Kind.INTEGER),
            Map.entry(".*blob.*", TableColumn.Kind.BINARY),
            Map.entry(".*(real|floa|doub).*", TableColumn.Kind.FLOAT),
            Map.entry("bool.*", TableColumn.Kind.BOOLEAN),
            Map.entry("(num|dec).*", TableColumn.Kind.DECIMAL))
        .filter(rule -> typeName.matches(rule.getKey()))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(TableColumn.Kind.TEXT);
  }

  @Override
  public @Nullable String read(ResultSet row, int index, TableColumn column) throws SQLException {
    Object value = row.getObject(index);
    if (column.kind() == TableColumn.Kind.BOOLEAN
        && value instanceof Integer number
        && (number == 0 || number == 1)) {
      return Boolean.toString(number == 1);
    }
    // The driver puts U+FFFD in place of bytes that it cannot decode.
    if (value instanceof String text
        && text.indexOf(REPLACEMENT) >= 0
        && !Arrays.equals(text.getBytes(UTF_8), row.getBytes(index))) {
      throw new SQLException(
          "column \""
              + column.name()
              + "\" holds text that is not UTF-8. Correct it, or read it with cast(... as blob) in"
              + " a \"query\"");
    } else if (value instanceof byte[] bytes) {
      return ValueText.hex(bytes);
    }
    return value == null ? null : value.toString();
  }

  @Override
  Object valueOf(String text, TableColumn column) {
    return switch (column.kind()) {
      case BOOLEAN -> text.matches("true|false") ? Boolean.valueOf(text) : text;
      case BINARY -> text.startsWith("\\x") ? super.valueOf(text, column) : text;
      case FLOAT -> {
        if (text.equalsIgnoreCase("nan")) {
          throw new IllegalArgumentException("SQLite would make it NULL");
        }
        yield super.valueOf(text, column);
      }
      case INTEGER, DECIMAL, ANY ->
          text.equals("-0.0")
              ? Double.valueOf(text)
              : ValueText.parseNumber(text).map(SqliteNumbers::exactValue).orElse(text);
      default -> text;
    };
  }

  @Override
  public boolean holdsExactly(BigDecimal number, TableColumn column) {
    return column.kind() == TableColumn.Kind.FLOAT
        ? super.holdsExactly(number, column)
        : !(SqliteNumbers.exactValue(number) instanceof String);
  }

  @Override
  public String typeFor(ResultColumn column, int keyColumns) {
    return switch (TableColumn.Kind.toHold(column.dataType())) {
      case BOOLEAN, INTEGER, BINARY -> super.typeFor(column, keyColumns);
      // A column with no type can keep, as text, a number that fits neither an integer nor a
      // double.
      case DECIMAL -> "";
      case FLOAT -> "real";
      default -> "text";
    };
  }

  @Override
  public String sum(String left, String right, TableColumn column, ResultColumn given) {
    return column.kind() == TableColumn.Kind.FLOAT
        ? super.sum(left, right, column, given)
        : "txn_sum(" + left + ", " + right + ", " + (column.kind() == TableColumn.Kind.ANY) + ")";
  }

  @Override
  boolean holdsAsText(TableColumn column, ResultColumn given) {
    return !given.isNumber()
        || column.kind() == TableColumn.Kind.TEXT
        || column.kind() == TableColumn.Kind.ANY;
  }

  @Override
  String isLessAsNumbers(String left, String right, ResultColumn given) {
    return "txn_compare(" + left + ", " + right + ") < 0";
  }

  @Override
  String isLessAsBytes(String left, String right) {
    return left + " < " + right + " collate binary";
  }

  @Override
  public String differs(String left, String right) {
    return left + " is not " + right + " collate binary";
  }
}
