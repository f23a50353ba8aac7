package dev.txn.plugins.process.singer;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Derives the columns and the key of a Singer stream from its SCHEMA message. */
final class TapSchema {
  private static final int DECIMAL_DIGITS = 38;

  private TapSchema() {}

  static List<Column> columnsOf(JsonNode schema) {
    return schema.path("properties").properties().stream()
        .map(field -> new Column(field.getKey(), typeOf(field.getValue())))
        .toList();
  }

  static List<String> keyOf(TapMessage schemaMessage) {
    return schemaMessage
        .tree("key_properties")
        .valueStream()
        .map(name -> name.asString(""))
        .toList();
  }

  /**
   * Returns a field's type. A field with several possible types is varchar if all are strings, and
   * otherwise json, which holds any value exactly.
   */
  private static ColumnType typeOf(JsonNode field) {
    Set<ColumnType> types =
        Stream.concat(
                Stream.of(field),
                Stream.concat(field.path("anyOf").valueStream(), field.path("oneOf").valueStream()))
            .flatMap(
                choice ->
                    (choice.path("type").isArray()
                            ? choice.path("type").valueStream()
                            : Stream.of(choice.path("type")))
                        .filter(type -> type.isString() && !type.asString().equals("null"))
                        .map(type -> typeOf(type.asString(), choice)))
            .collect(Collectors.toSet());
    if (types.size() == 1) {
      return types.iterator().next();
    }
    boolean isText =
        !types.isEmpty()
            && types.stream().allMatch(type -> type.toString().matches("varchar|date|timestamptz"));
    return ColumnType.of(isText ? ColumnType.Kind.VARCHAR : ColumnType.Kind.JSON);
  }

  private static ColumnType typeOf(String type, JsonNode field) {
    int scale =
        field
            .path("multipleOf")
            .decimalValueOpt()
            .filter(exact -> exact.signum() > 0)
            .map(exact -> exact.stripTrailingZeros().scale())
            .orElse(-1);
    if (type.equals("number") && scale >= 0 && scale < DECIMAL_DIGITS) {
      return new ColumnType(ColumnType.Kind.DECIMAL, DECIMAL_DIGITS, scale);
    }
    String format = field.path("format").asString("");
    return ColumnType.of(
        switch (type) {
          case "boolean" -> ColumnType.Kind.BOOLEAN;
          case "integer" -> ColumnType.Kind.BIGINT;
          case "number" -> ColumnType.Kind.DOUBLE;
          case "string" ->
              switch (format) {
                case "date-time" -> ColumnType.Kind.TIMESTAMPTZ;
                case "date" -> ColumnType.Kind.DATE;
                default -> ColumnType.Kind.VARCHAR;
              };
          default -> ColumnType.Kind.JSON;
        });
  }
}
