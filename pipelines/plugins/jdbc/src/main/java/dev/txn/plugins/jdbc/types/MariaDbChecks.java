package dev.txn.plugins.jdbc.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.json.JsonMapper;

/** Builds the value checks for MariaDB and MySQL types that change values even in strict mode. */
final class MariaDbChecks {
  private static final Pattern MEMBER = Pattern.compile("'((?:[^']++|'')*+)'");

  private MariaDbChecks() {}

  static Optional<ValueCheck> of(TableColumn column, boolean isMySql) {
    String type = column.definition().type();
    return Optional.ofNullable(
        switch (type.replaceFirst("(?s)[( ].*", "")) {
          case "float", "double" -> ofFloat(column, type.contains(","), isMySql);
          case "year" ->
              ValueCheck.refusing(
                  column, text -> text.matches("[1-9]\\d?"), "would take %s for another year");
          case "enum" -> ofMembers(column, List::of);
          case "set" ->
              ofMembers(column, text -> text.isEmpty() ? List.of() : List.of(text.split(",", -1)));
          case "binary" ->
              ValueCheck.refusing(
                  column,
                  hex -> hex.length() < "\\x".length() + 2 * column.precision(),
                  "would pad the value with zeros");
          case "tinytext" -> ofText(column, 0xFF);
          case "text" -> ofText(column, 0xFFFF);
          case "mediumtext" -> ofText(column, 0xFFFFFF);
          // MariaDB's json is declared as longtext, and keeps the text.
          case "json" -> text -> requireExactNumbers(text, column);
          default -> null;
        });
  }

  private static ValueCheck ofFloat(TableColumn column, boolean hasScale, boolean isMySql) {
    return text -> {
      if (!isMySql && ValueText.isNegativeZero(text)) {
        throw column.refusal("would drop the sign of " + text);
      } else if (hasScale
          && ValueText.parseNumber(text)
              .filter(number -> number.stripTrailingZeros().scale() > column.scale())
              .isPresent()) {
        throw column.refusal("would round " + text);
      }
    };
  }

  /**
   * Requires the exact name of an enum or set member. The server would take a number for a member's
   * index, and would ignore case and trailing spaces.
   */
  private static ValueCheck ofMembers(TableColumn column, Function<String, List<String>> split) {
    Set<String> members =
        MEMBER
            .matcher(column.definition().type())
            .results()
            .map(member -> member.group(1))
            .collect(Collectors.toSet());
    return text -> {
      for (String part : split.apply(text)) {
        if (!members.contains(asInCatalog(part)) && !members.contains(part)) {
          throw column.refusal("has no member \"" + part + "\"");
        }
      }
    };
  }

  /**
   * Spells a member as the information schema does, which escapes it and cannot hold four-byte
   * characters.
   */
  private static String asInCatalog(String member) {
    return member
        .replace("\\", "\\\\")
        .replace("'", "''")
        .replace("\n", "\\n")
        .replace("\r", "\\r")
        .replaceAll("[^\\x{0}-\\x{FFFF}]", "?");
  }

  /**
   * Refuses an overlong value that ends in spaces. The server trims that silently, and refuses
   * other overlong values itself.
   */
  private static ValueCheck ofText(TableColumn column, int bytes) {
    return ValueCheck.refusing(
        column,
        text -> text.endsWith(" ") && text.getBytes(UTF_8).length > bytes,
        "is too short for the value");
  }

  /** MySQL holds each number in a document as a 64-bit integer or as a double. */
  private static void requireExactNumbers(String json, TableColumn column) throws SQLException {
    try (JsonParser parser = JsonMapper.shared().createParser(json)) {
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        if (token.isNumeric()
            && !(token == JsonToken.VALUE_NUMBER_INT && fitsIn64Bits(parser.getBigIntegerValue()))
            && !ValueText.fitsDouble(parser.getDecimalValue())) {
          throw column.refusal("would round " + parser.getString());
        }
      }
    } catch (JacksonException | NumberFormatException e) {
      throw column.refusal("takes JSON");
    }
  }

  private static boolean fitsIn64Bits(BigInteger number) {
    return number.bitLength() < Long.SIZE
        || (number.signum() > 0 && number.bitLength() == Long.SIZE);
  }
}
