package dev.txn.plugins.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Parses any JSON object into a row with Jackson, and follows the columns' pointers into it. It
 * explains what is wrong with a record that is not a valid object.
 */
final class JacksonRowParser {
  private final JsonRow row;

  /**
   * The values that pointers have found. They wait until the record has shown whether a field has a
   * pointer's very name.
   */
  private final Map<PointerTree, Value> pointed = new LinkedHashMap<>();

  private final Set<String> fieldsLikePointers = new HashSet<>();

  /**
   * A value, with its place in the record.
   *
   * @param text the text of a string; otherwise null
   */
  private record Value(JsonToken token, int start, int end, @Nullable String text) {}

  JacksonRowParser(JsonRow row) {
    this.row = row;
  }

  /** Offers the object's values to the row. Returns null, or why the record is bad. */
  @Nullable String parse(byte[] bytes, int from, int to) {
    pointed.clear();
    fieldsLikePointers.clear();
    try (JsonParser parser = JsonSyntax.parserOfRecord(bytes, from, to)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return "the line is not a JSON object";
      }
      for (String field = parser.nextName(); field != null; field = parser.nextName()) {
        parser.nextToken();
        if (!readField(parser, field, bytes, from)) {
          return describeHalfPair(field);
        }
      }
      return parser.nextToken() == null
          ? offerPointedValues(bytes)
          : "the line has more than one JSON value";
    } catch (JacksonException e) {
      return JsonSyntax.describe(e);
    }
  }

  /** Returns false if a column wants a string that has half of a surrogate pair. */
  private boolean readField(JsonParser parser, String field, byte[] bytes, int from) {
    row.reportField(field);
    JsonRow.Use[] uses = row.usesOf(field);
    PointerTree node = row.pointers().child(field);
    if (uses.length == 0 && node == null && !row.wantsExtras()) {
      parser.skipChildren();
      return true;
    }
    Value value = readValue(parser, node, uses.length > 0, from);
    if (uses.length == 0 && node == null) {
      row.offerExtra(field, bytes, value.start(), value.end());
    } else if (field.startsWith("/")) {
      fieldsLikePointers.add(field);
    }
    return offer(uses, value, bytes);
  }

  private Value readValue(
      JsonParser parser, @Nullable PointerTree node, boolean wantsText, int from) {
    JsonToken token = parser.currentToken();
    int start = from + (int) parser.currentTokenLocation().getByteOffset();
    if (node != null && node.hasChildren() && token.isStructStart()) {
      readChildren(parser, node, from);
    } else {
      parser.skipChildren();
      parser.finishToken();
    }
    boolean endsPointer = node != null && node.uses().length > 0;
    String text =
        token == JsonToken.VALUE_STRING && (wantsText || endsPointer) ? parser.getString() : null;
    Value value =
        new Value(token, start, from + (int) parser.currentLocation().getByteOffset(), text);
    if (endsPointer) {
      pointed.put(node, value);
    }
    return value;
  }

  private void readChildren(JsonParser parser, PointerTree node, int from) {
    boolean isObject = parser.currentToken() == JsonToken.START_OBJECT;
    boolean reportsKeys = isObject && node.countVisit();
    for (int index = 0; !parser.nextToken().isStructEnd(); index++) {
      String key = isObject ? parser.currentName() : Integer.toString(index);
      if (isObject) {
        parser.nextToken();
      }
      if (reportsKeys) {
        row.reportField(node.pathOf(key));
      }
      PointerTree child = node.child(key);
      if (child == null) {
        parser.skipChildren();
      } else {
        readValue(parser, child, false, from);
      }
    }
  }

  private @Nullable String offerPointedValues(byte[] bytes) {
    for (Map.Entry<PointerTree, Value> found : pointed.entrySet()) {
      String pointer = found.getKey().path();
      row.reportField(pointer);
      if (!fieldsLikePointers.contains(pointer)
          && !offer(found.getKey().uses(), found.getValue(), bytes)) {
        return describeHalfPair(pointer);
      }
    }
    return null;
  }

  private boolean offer(JsonRow.Use[] uses, Value value, byte[] bytes) {
    String text = value.text();
    if (uses.length == 0 || value.token() == JsonToken.VALUE_NULL) {
      return true;
    } else if (text != null
        && text.codePoints()
            .anyMatch(c -> c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
      return false;
    }
    for (JsonRow.Use use : uses) {
      if (text == null || use.wantsJson()) {
        row.offer(use, text != null, bytes, value.start(), value.end());
      } else {
        byte[] utf8 = text.getBytes(UTF_8);
        row.offer(use, true, utf8, 0, utf8.length);
      }
    }
    return true;
  }

  private static String describeHalfPair(String field) {
    return "the field \"" + field + "\" has half of a surrogate pair in a \\u escape";
  }
}
