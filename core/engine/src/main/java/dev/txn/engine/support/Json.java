package dev.txn.engine.support;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.source.Cursor;
import java.util.UUID;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The one way in which records become JSON, in the state and in reports. */
public final class Json {
  // A rejected record is stored as one string, and may be as long as max_record allows.
  private static final JsonMapper MAPPER =
      JsonMapper.builder(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(Integer.MAX_VALUE).build())
                  .build())
          // Most cursors have no notes, and the API has no annotations to say so.
          .withConfigOverride(
              Cursor.class,
              override ->
                  override.setInclude(
                      JsonInclude.Value.construct(
                          JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL)))
          .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          // A count that an earlier release did not store is zero.
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .build();

  private Json() {}

  public static byte[] bytes(Object value) {
    return MAPPER.writeValueAsBytes(value);
  }

  public static String text(Object value) {
    return MAPPER.writeValueAsString(value);
  }

  /** The tree that {@code value} would read back as, so that it equals its stored self. */
  public static JsonNode tree(Object value) {
    return MAPPER.readTree(bytes(value));
  }

  /** A short name that equal values share. */
  public static String keyOf(Object value) {
    return UUID.nameUUIDFromBytes(bytes(value)).toString();
  }

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static <T> T read(byte[] json, Class<T> type) {
    return MAPPER.readValue(json, type);
  }

  public static <T> T read(JsonNode json, Class<T> type) {
    return MAPPER.treeToValue(json, type);
  }
}
