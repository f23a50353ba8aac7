package dev.txn.plugins.jdbc.output;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableColumn;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * The way of one column's values into the table. Databases round without a word, so what would be
 * rounded is refused here.
 */
final class Passage {
  private static final Pattern TIME =
      Pattern.compile(
          "\\d{4}-\\d\\d-\\d\\d[T ]([\\d:]+)(?:\\.(\\d*?)0*)? ?(Z|[-+]00:?0*|([-+][\\d:]+))?");
  private static final Pattern ESCAPED_BYTE = Pattern.compile("\\\\x(\\p{XDigit}{2})");

  /** The digits that count after a point, in an amount or in seconds. */
  private static final Pattern FRACTION = Pattern.compile("\\.(\\d{0,99}?)0*+(?= ?s|[-+Z]|$)");

  private static final int MICROSECONDS = 6;

  final ResultColumn given;
  final TableColumn column;
  final boolean isKey;
  private final Dialect dialect;
  private final @Nullable Conversion conversion;

  private interface Conversion {
    String apply(String text) throws SQLException;
  }

  Passage(ResultColumn given, TableColumn column, boolean isKey, Dialect dialect) {
    this.given = given;
    this.column =
        column.kind() == TableColumn.Kind.ANY && !given.isNumber()
            ? column.as(TableColumn.Kind.TEXT, -1)
            : column;
    this.isKey = isKey;
    this.dialect = dialect;
    this.conversion = chooseConversion();
  }

  /** Whether the staged text can go to the database unseen. */
  boolean isDirect() {
    return conversion == null && !isKey;
  }

  @Nullable String convert(@Nullable String text) throws SQLException {
    if (text == null && isKey) {
      throw refusal("is part of the key, and cannot be NULL");
    }
    return text == null || conversion == null ? text : conversion.apply(text);
  }

  private @Nullable Conversion chooseConversion() {
    if (given.family().equals("BLOB")) {
      return text ->
          Dialect.hex(
              ESCAPED_BYTE
                  .matcher(text)
                  .replaceAll(
                      escape ->
                          Matcher.quoteReplacement(
                              Character.toString(Integer.parseInt(escape.group(1), 16))))
                  .getBytes(ISO_8859_1));
    }
    return switch (column.kind()) {
      case BINARY -> text -> isHex(text) ? text : Dialect.hex(text.getBytes(UTF_8));
      case ARRAY -> this::toArray;
      case INTEGER, DECIMAL, FLOAT -> isSureToFit() ? null : this::toNumber;
      case DATE, TIMESTAMP, TIMESTAMPTZ -> isSureToKeepTime() ? null : this::toTime;
      case TEXT -> checkOfText();
      default -> null;
    };
  }

  private @Nullable Conversion checkOfText() {
    if (column.typeName().matches("money|time|timetz|interval") && dialect.hasDecimals()) {
      int kept = column.typeName().equals("money") ? 2 : column.scale();
      return text -> {
        if (FRACTION
            .matcher(text)
            .results()
            .anyMatch(fraction -> fraction.group(1).length() > kept)) {
          throw refusal("would round " + text);
        }
        return text;
      };
    } else if (column.typeName().equals("varchar")
        && column.precision() > 0
        && column.precision() < Integer.MAX_VALUE) {
      // Of what is too long, databases refuse all but spaces.
      return text -> {
        if (text.endsWith(" ") && text.codePointCount(0, text.length()) > column.precision()) {
          throw refusal("is too short for the value");
        }
        return text;
      };
    }
    return null;
  }

  private boolean isSureToFit() {
    if (column.kind() == TableColumn.Kind.FLOAT) {
      return given.family().equals("FLOAT")
          || (given.family().equals("DOUBLE") && column.precision() != Float.BYTES);
    }
    // Where there is no limit to the scale, the dialect may still have one to the digits.
    return given.family().matches("TINYINT|SMALLINT|INTEGER|BIGINT")
        || (column.scale() >= given.scale()
            && dialect.hasDecimals()
            && (given.isInteger()
                || (given.family().equals("DECIMAL")
                    && column.kind() == TableColumn.Kind.DECIMAL)));
  }

  private boolean isSureToKeepTime() {
    return given.family().equals("DATE")
        || (given.family().matches("TIMESTAMP( WITH TIME ZONE|_S|_MS)?")
            && column.kind() != TableColumn.Kind.DATE
            && column.scale() >= MICROSECONDS);
  }

  private String toNumber(String text) throws SQLException {
    if (given.family().equals("BOOLEAN")) {
      return text.equals("true") ? "1" : "0";
    }
    BigDecimal number = Dialect.number(text).orElse(null);
    if (number == null) {
      return text;
    } else if (!dialect.holdsExactly(number, column)
        || (column.kind() != TableColumn.Kind.FLOAT
            && column.scale() >= 0
            && number.stripTrailingZeros().scale() > column.scale())) {
      throw refusal("would round " + text);
    }
    return column.kind() == TableColumn.Kind.INTEGER
        ? number.stripTrailingZeros().toPlainString()
        : text;
  }

  private String toTime(String text) throws SQLException {
    Matcher time = TIME.matcher(text);
    if (time.matches()) {
      int digits = requireNonNullElse(time.group(2), "").length();
      if (column.kind() == TableColumn.Kind.DATE
          ? digits > 0 || !time.group(1).matches("[0:]*")
          : digits > column.scale()) {
        throw refusal("would round " + text);
      } else if (time.group(4) != null && column.kind() != TableColumn.Kind.TIMESTAMPTZ) {
        throw refusal("would drop the offset of " + text);
      }
    }
    return text;
  }

  /**
   * From JSON to PostgreSQL's own notation. Text that is not a JSON array is taken to be in that
   * already.
   */
  private String toArray(String text) throws SQLException {
    if (!text.startsWith("[")) {
      return text;
    }
    StringBuilder array = new StringBuilder();
    try (JsonParser parser = JsonMapper.shared().createParser(text.toCharArray())) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token != JsonToken.END_ARRAY
            && !array.isEmpty()
            && array.charAt(array.length() - 1) != '{') {
          array.append(',');
        }
        int start = (int) parser.currentTokenLocation().getCharOffset();
        switch (token) {
          case START_ARRAY -> array.append('{');
          case END_ARRAY -> array.append('}');
          case VALUE_NULL -> array.append("NULL");
          default -> {
            String element =
                token == JsonToken.START_OBJECT
                    ? text.substring(
                        start, (int) parser.skipChildren().currentLocation().getCharOffset())
                    : parser.getString();
            array
                .append('"')
                .append(element.replace("\\", "\\\\").replace("\"", "\\\""))
                .append('"');
          }
        }
      }
    } catch (JacksonException e) {
      throw refusal("takes an array");
    }
    return array.toString();
  }

  private static boolean isHex(String text) {
    return text.startsWith("\\x")
        && text.length() % 2 == 0
        && text.chars().skip(2).allMatch(HexFormat::isHexDigit);
  }

  private SQLException refusal(String what) {
    return new SQLException(
        "column \"" + column.name() + "\" (" + column.typeName() + ") " + what, "22000");
  }
}
