package dev.txn.engine.support.json;

import static dev.txn.engine.support.json.FastJsonTrees.NODES;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.lang.reflect.Array;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts records of plain data to JSON trees and back, without starting Jackson's mapper. For
 * anything unusual or invalid it throws {@link NotMappableException}, and leaves the result or the
 * error to that mapper.
 */
final class FastJsonMapper {
  private static final ClassValue<Map<String, Object>> CONSTANTS =
      new ClassValue<>() {
        @Override
        protected Map<String, Object> computeValue(Class<?> type) {
          Map<String, Object> byText = new HashMap<>();
          try {
            RecordLayout.requireUnannotated(type);
          } catch (NotMappableException e) {
            return byText;
          }
          for (Object constant : type.getEnumConstants()) {
            byText.put(constant.toString(), constant);
          }
          return byText;
        }
      };

  private FastJsonMapper() {}

  static JsonNode toTree(@Nullable Object value) throws NotMappableException {
    if (value instanceof JsonNode tree) {
      return tree;
    } else if (value instanceof Record) {
      return fromRecord(value);
    } else if (value instanceof List<?> list) {
      ArrayNode array = NODES.arrayNode();
      for (Object item : list) {
        array.add(toTree(item));
      }
      return array;
    } else if (value instanceof Map<?, ?> map) {
      ObjectNode object = NODES.objectNode();
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        require(entry.getKey() instanceof String);
        object.set((String) entry.getKey(), toTree(entry.getValue()));
      }
      return object;
    }
    return value == null ? NODES.nullNode() : fromScalar(value);
  }

  static @Nullable Object fromTree(JsonNode node, Type type) throws NotMappableException {
    if (type == JsonNode.class) {
      return node;
    } else if (node.isNull()) {
      require(
          !(type instanceof Class<?> plain && plain.isPrimitive())
              && (type instanceof Class<?> || isListOrMap(type)));
      return null;
    } else if (type instanceof Class<?> plain) {
      if (plain.isRecord()) {
        return toRecord(node, plain);
      } else if (plain.isArray() && !plain.getComponentType().isPrimitive()) {
        return toList(node, plain.getComponentType())
            .toArray((Object[]) Array.newInstance(plain.getComponentType(), 0));
      }
      return node.isString() ? fromText(node.stringValue(), plain) : fromLiteral(node, plain);
    }
    require(isListOrMap(type));
    Type[] arguments = ((ParameterizedType) type).getActualTypeArguments();
    return arguments.length == 1
        ? toList(node, arguments[0])
        : toMap(node, arguments[0], arguments[1]);
  }

  private static JsonNode fromScalar(Object value) throws NotMappableException {
    if (value instanceof Long || value instanceof Integer) {
      return FastJsonTrees.number(((Number) value).longValue());
    } else if (value instanceof Boolean truth) {
      return NODES.booleanNode(truth);
    } else if (value instanceof byte[] bytes) {
      return NODES.stringNode(Base64.getEncoder().encodeToString(bytes));
    }
    require(
        value instanceof String
            || value instanceof Instant
            || value instanceof UUID
            || (value instanceof Enum<?> constant
                && CONSTANTS.get(constant.getDeclaringClass()).containsKey(value.toString())));
    return NODES.stringNode(value.toString());
  }

  private static JsonNode fromRecord(Object value) throws NotMappableException {
    ObjectNode object = NODES.objectNode();
    for (RecordLayout.Property property : RecordLayout.of(value.getClass()).properties()) {
      Object component;
      try {
        component = property.accessor().invoke(value);
      } catch (ReflectiveOperationException e) {
        throw new NotMappableException();
      }
      if (isIncluded(component, property.include())) {
        object.set(property.name(), toTree(component));
      }
    }
    return object;
  }

  private static boolean isIncluded(@Nullable Object value, JsonInclude.Include rule)
      throws NotMappableException {
    if (rule == JsonInclude.Include.NON_EMPTY && (value == null || value instanceof List)) {
      return value instanceof List<?> list && !list.isEmpty();
    }
    require(rule == JsonInclude.Include.ALWAYS || rule == JsonInclude.Include.NON_NULL);
    return value != null || rule == JsonInclude.Include.ALWAYS;
  }

  private static Object toRecord(JsonNode node, Class<?> type) throws NotMappableException {
    require(node.isObject());
    RecordLayout shape = RecordLayout.of(type);
    @Nullable Object[] values = new Object[shape.properties().size()];
    for (int i = 0; i < values.length; i++) {
      RecordLayout.Property property = shape.properties().get(i);
      JsonNode given = node.get(property.name());
      require(given != null || property.type() != JsonNode.class);
      values[i] = fromTree(given == null ? NODES.nullNode() : given, property.type());
    }
    try {
      return shape.constructor().newInstance(values);
    } catch (ReflectiveOperationException e) {
      throw new NotMappableException();
    }
  }

  private static List<@Nullable Object> toList(JsonNode node, Type itemType)
      throws NotMappableException {
    require(node.isArray());
    List<@Nullable Object> list = new ArrayList<>();
    for (JsonNode item : node) {
      list.add(fromTree(item, itemType));
    }
    return list;
  }

  private static Object toMap(JsonNode node, Type keyType, Type valueType)
      throws NotMappableException {
    require(node.isObject() && keyType == String.class);
    Map<String, @Nullable Object> map = new LinkedHashMap<>();
    for (Map.Entry<String, JsonNode> entry : node.properties()) {
      map.put(entry.getKey(), fromTree(entry.getValue(), valueType));
    }
    return map;
  }

  private static Object fromText(String text, Class<?> type) throws NotMappableException {
    try {
      if (type == String.class) {
        return text;
      } else if (type == Instant.class) {
        return Instant.parse(text);
      } else if (type == UUID.class && text.length() == 36) {
        return UUID.fromString(text);
      } else if (type == byte[].class && text.length() % 4 == 0) {
        return Base64.getDecoder().decode(text);
      }
    } catch (IllegalArgumentException | DateTimeException e) {
      throw new NotMappableException();
    }
    return Optional.ofNullable(type.isEnum() ? CONSTANTS.get(type).get(text) : null)
        .orElseThrow(NotMappableException::new);
  }

  private static Object fromLiteral(JsonNode node, Class<?> type) throws NotMappableException {
    if ((type == long.class || type == Long.class) && (node.isInt() || node.isLong())) {
      return node.longValue();
    } else if ((type == int.class || type == Integer.class) && node.isInt()) {
      return node.intValue();
    }
    require((type == boolean.class || type == Boolean.class) && node.isBoolean());
    return node.booleanValue();
  }

  private static boolean isListOrMap(Type type) {
    return type instanceof ParameterizedType generic
        && (generic.getRawType() == List.class || generic.getRawType() == Map.class);
  }

  private static void require(boolean isPlain) throws NotMappableException {
    if (!isPlain) {
      throw new NotMappableException();
    }
  }
}
