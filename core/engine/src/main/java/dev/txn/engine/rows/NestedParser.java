package dev.txn.engine.rows;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.engine.pipeline.Notation;
import dev.txn.engine.rows.values.BadValueException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;

/**
 * Reads a list, struct or map from JSON. Each scalar in it goes through a {@link ColumnParser}, and
 * so is as exact as a column of its type.
 *
 * <p>The result is JSON in which DuckDB has nothing left to round. A scalar is a string with the
 * value that a vector would hold. A struct's fields are called f0, f1 and so on, and a map is a
 * list of such structs, each with a key and a value.
 */
final class NestedParser {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(1000)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          .disable(JsonFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
          .build();
  private static final int MAX_SHOWN_PATH_LENGTH = 120;

  private final Node root;
  private final StringBuilder out = new StringBuilder();
  private String json = "";
  private boolean isTyped;

  /** One type in the tree. A scalar has a parser, and a struct has the place of each field. */
  private record Node(
      DataType dataType,
      List<Node> members,
      Map<String, Integer> fields,
      @Nullable ColumnParser parser,
      ValueSink sink) {}

  NestedParser(Column column, Notation notation, @Nullable Instant clock) {
    this.root =
        nodeFor(
            column.type(),
            type ->
                new ColumnParser(
                    0,
                    new Column(column.name(), type, column.from(), true, column.format(), false),
                    notation,
                    clock));
  }

  /** Reads a value. With {@code typed}, its strings are read as in {@link RowWriter#setTyped}. */
  byte[] read(byte[] utf8, int from, int to, boolean typed) throws BadValueException {
    if (Utf8.firstInvalid(utf8, from, to) >= 0) {
      throw new BadValueException("is not valid UTF-8");
    }
    json = new String(utf8, from, to - from, UTF_8);
    isTyped = typed;
    out.setLength(0);
    try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      if (parser.nextToken() == null) {
        throw new BadValueException("is not JSON");
      }
      readWithPath(parser);
      if (parser.nextToken() != null) {
        throw new BadValueException("is more than one JSON value");
      }
    } catch (JacksonException e) {
      throw new BadValueException("is not JSON");
    }
    return out.toString().getBytes(UTF_8);
  }

  private Node nodeFor(ColumnType type, Function<ColumnType, ColumnParser> parserFor) {
    List<Node> members = new ArrayList<>();
    Map<String, Integer> fields = new HashMap<>();
    for (ColumnType.Member member : type.members()) {
      fields.put(member.name(), members.size());
      members.add(nodeFor(member.type(), parserFor));
    }
    return new Node(
        type.dataType(),
        members,
        fields,
        members.isEmpty() ? parserFor.apply(type) : null,
        new StringSink(VectorType.of(type)));
  }

  private void readWithPath(JsonParser parser) throws BadValueException {
    try {
      readValue(root, parser);
    } catch (BadValueException e) {
      String path = parser.streamReadContext().pathAsPointer().toString();
      if (path.length() > MAX_SHOWN_PATH_LENGTH) {
        throw new BadValueException("has a member that " + e.getMessage());
      }
      throw path.isEmpty()
          ? e
          : new BadValueException("has a member at " + path + " that " + e.getMessage());
    }
  }

  private void readValue(Node node, JsonParser parser) throws BadValueException {
    JsonToken token = parser.currentToken();
    if (token == JsonToken.VALUE_NULL) {
      out.append("null");
    } else if (node.parser() != null) {
      boolean isString = token == JsonToken.VALUE_STRING && node.dataType() != DataType.JSON;
      readScalar(
          node, isString || token.isNumeric() ? parser.getString() : source(parser), isString);
    } else if (node.dataType() == DataType.LIST) {
      require(token == JsonToken.START_ARRAY, "is not a JSON array");
      readList(node.members().get(0), parser);
    } else {
      require(token == JsonToken.START_OBJECT, "is not a JSON object");
      if (node.dataType() == DataType.MAP) {
        readMap(node, parser);
      } else {
        readStruct(node, parser);
      }
    }
  }

  private void readList(Node item, JsonParser parser) throws BadValueException {
    out.append('[');
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      readValue(item, parser);
      out.append(',');
    }
    close(']');
  }

  private void readStruct(Node struct, JsonParser parser) throws BadValueException {
    boolean[] seen = new boolean[struct.members().size()];
    out.append('{');
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      Integer field = struct.fields().get(name);
      if (field == null) {
        throw new BadValueException(
            "the struct has no field for; declare it, or use the type json");
      }
      require(!seen[field], "is given twice");
      seen[field] = true;
      out.append("\"f").append(field.intValue()).append("\":");
      parser.nextToken();
      readValue(struct.members().get(field), parser);
      out.append(',');
    }
    for (int field = 0; field < seen.length; field++) {
      if (!seen[field]) {
        out.append("\"f").append(field).append("\":null,");
      }
    }
    close('}');
  }

  private void readMap(Node map, JsonParser parser) throws BadValueException {
    Node key = map.members().get(0);
    Set<String> keys = new HashSet<>();
    out.append('[');
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      int start = out.append("{\"f0\":").length();
      readScalar(key, name, true);
      // Keys are compared as values, since 1 and 1.0 are one key, and so are the two zeros.
      String value = out.substring(start);
      boolean isMinusZero = key.dataType().isNumber() && value.equals("\"-0.0\"");
      require(keys.add(isMinusZero ? "\"0.0\"" : value), "repeats a key");
      out.append(",\"f1\":");
      parser.nextToken();
      readValue(map.members().get(1), parser);
      out.append("},");
    }
    close(']');
  }

  private void readScalar(Node node, String text, boolean isString) throws BadValueException {
    require(!hasHalfPair(text), "has half of a surrogate pair in a \\u escape");
    byte[] utf8 = text.getBytes(UTF_8);
    ColumnParser parser = requireNonNull(node.parser());
    if (isString && !isTyped) {
      parser.read(utf8, 0, utf8.length, node.sink());
    } else {
      parser.readTyped(utf8, 0, utf8.length, node.sink());
    }
  }

  /** Passes over the current value, and returns it as it was written. */
  private String source(JsonParser parser) {
    int start = (int) parser.currentTokenLocation().getCharOffset();
    parser.skipChildren();
    parser.finishToken();
    return json.substring(start, (int) parser.currentLocation().getCharOffset());
  }

  private void close(char bracket) {
    if (out.charAt(out.length() - 1) == ',') {
      out.setLength(out.length() - 1);
    }
    out.append(bracket);
  }

  private static boolean hasHalfPair(String text) {
    int at = 0;
    while (at < text.length()) {
      int point = text.codePointAt(at);
      if (point >= Character.MIN_SURROGATE && point <= Character.MAX_SURROGATE) {
        return true;
      }
      at += Character.charCount(point);
    }
    return false;
  }

  private static void require(boolean holds, String otherwise) throws BadValueException {
    if (!holds) {
      throw new BadValueException(otherwise);
    }
  }

  /** Appends a scalar to the result, as a JSON string. */
  private final class StringSink extends ValueSink {
    private final VectorType vector;

    StringSink(VectorType vector) {
      this.vector = vector;
    }

    @Override
    void setNumber(int column, long value) {
      if (vector == VectorType.DOUBLE) {
        out.append('"').append(Double.longBitsToDouble(value)).append('"');
      } else {
        out.append('"').append(value).append('"');
      }
    }

    @Override
    void setObject(int column, Object value) {
      out.append('"')
          .append(value instanceof BigDecimal decimal ? decimal.toPlainString() : value)
          .append('"');
    }

    @Override
    void setText(int column, byte[] utf8, int from, int to) {
      out.append('"');
      JsonStringEncoder.getInstance().quoteAsString(new String(utf8, from, to - from, UTF_8), out);
      out.append('"');
    }
  }
}
