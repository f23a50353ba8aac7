package dev.txn.plugins.jdbc.load;

import static java.util.Objects.requireNonNull;

import dev.txn.api.output.ResultColumn;
import dev.txn.plugins.jdbc.types.PostgresTypes;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TypeMapping;
import java.sql.SQLException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/**
 * Converts a JSON array to PostgreSQL's array notation, and checks each element as a column of the
 * element type would. Text that is not a JSON array is assumed to be in that notation already.
 */
record ArrayConversion(TableColumn column, ColumnConverter elements)
    implements ColumnConverter.Conversion {
  /** An element in PostgreSQL's notation: quoted, or bare. */
  private static final Pattern ELEMENT =
      Pattern.compile("\"((?:[^\"\\\\]++|\\\\.)*+)\"|((?:[^{},\"\\\\]++|\\\\.)++)", Pattern.DOTALL);

  static ArrayConversion of(ResultColumn given, TableColumn column, TypeMapping types) {
    // Blob elements count as text, since JSON spells bytes differently. The elements of a json
    // value have no type.
    String type = given.type().replaceAll("\\[\\d*]", "").replaceFirst("^BLOB$", "VARCHAR");
    return new ArrayConversion(
        column,
        new ColumnConverter(
            new ResultColumn(given.name(), type), PostgresTypes.elementOf(column), null, types));
  }

  @Override
  public String apply(String text) throws SQLException {
    if (!text.startsWith("[")) {
      checkElementsOfLiteral(text);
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
        array.append(
            switch (token) {
              case START_ARRAY -> "{";
              case END_ARRAY -> "}";
              case VALUE_NULL -> "NULL";
              case START_OBJECT ->
                  quoted(
                      text.substring(
                          start, (int) parser.skipChildren().currentLocation().getCharOffset()));
              default -> quoted(requireNonNull(elements.convert(parser.getString())));
            });
      }
    } catch (JacksonException e) {
      throw column.refusal("takes an array");
    }
    return array.toString();
  }

  private void checkElementsOfLiteral(String literal) throws SQLException {
    for (Matcher element = ELEMENT.matcher(literal); element.find(); ) {
      boolean isQuoted = element.group(1) != null;
      String value = isQuoted ? element.group(1) : element.group(2).strip();
      if (isQuoted || !(value.isEmpty() || value.equalsIgnoreCase("null"))) {
        elements.convert(value.replaceAll("(?s)\\\\(.)", "$1"));
      }
    }
  }

  private static String quoted(String element) {
    return '"' + element.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
  }
}
