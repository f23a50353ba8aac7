package dev.txn.engine.support.json;

import java.io.ByteArrayOutputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Parses and prints JSON trees without Jackson's mapper. A number that is not a long causes a
 * {@link NotMappableException}.
 */
public final class FastJsonTrees {
  // A rejected record is stored as one string, and may be as long as max_record allows.
  static final JsonFactory FACTORY =
      JsonFactory.builder()
          .streamReadConstraints(
              StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
          .build();
  public static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private FastJsonTrees() {}

  static JsonNode parse(byte[] json) throws NotMappableException {
    try (JsonParser parser = FACTORY.createParser(ObjectReadContext.empty(), json)) {
      JsonNode tree = read(parser, parser.nextToken());
      if (parser.nextToken() != null) {
        throw new NotMappableException();
      }
      return tree;
    } catch (JacksonException e) {
      throw new NotMappableException();
    }
  }

  static byte[] print(JsonNode tree) throws NotMappableException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream(256);
    try (JsonGenerator out = FACTORY.createGenerator(ObjectWriteContext.empty(), bytes)) {
      write(tree, out);
    }
    return bytes.toByteArray();
  }

  /**
   * The node that parsing this number would give: an int node if the value fits, otherwise a long
   * node.
   */
  static JsonNode number(long value) {
    return value == (int) value ? NODES.numberNode((int) value) : NODES.numberNode(value);
  }

  private static JsonNode read(JsonParser parser, @Nullable JsonToken token)
      throws NotMappableException {
    if (token == JsonToken.START_OBJECT) {
      ObjectNode object = NODES.objectNode();
      for (String name = parser.nextName(); name != null; name = parser.nextName()) {
        object.set(name, read(parser, parser.nextToken()));
      }
      return object;
    } else if (token == JsonToken.START_ARRAY) {
      ArrayNode array = NODES.arrayNode();
      for (JsonToken next = parser.nextToken();
          next != JsonToken.END_ARRAY;
          next = parser.nextToken()) {
        array.add(read(parser, next));
      }
      return array;
    } else if (token == JsonToken.VALUE_STRING) {
      return NODES.stringNode(parser.getString());
    } else if (token == JsonToken.VALUE_NUMBER_INT) {
      return number(parser.getLongValue());
    } else if (token == JsonToken.VALUE_NULL) {
      return NODES.nullNode();
    } else if (token != null && token.isBoolean()) {
      return NODES.booleanNode(token == JsonToken.VALUE_TRUE);
    }
    throw new NotMappableException();
  }

  private static void write(JsonNode node, JsonGenerator out) throws NotMappableException {
    if (node.isObject()) {
      out.writeStartObject();
      for (Map.Entry<String, JsonNode> property : node.properties()) {
        out.writeName(property.getKey());
        write(property.getValue(), out);
      }
      out.writeEndObject();
    } else if (node.isArray()) {
      out.writeStartArray();
      for (JsonNode item : node) {
        write(item, out);
      }
      out.writeEndArray();
    } else if (node.isString()) {
      out.writeString(node.stringValue());
    } else if (node.isInt() || node.isLong()) {
      out.writeNumber(node.longValue());
    } else if (node.isBoolean()) {
      out.writeBoolean(node.booleanValue());
    } else if (node.isNull()) {
      out.writeNull();
    } else {
      throw new NotMappableException();
    }
  }
}
