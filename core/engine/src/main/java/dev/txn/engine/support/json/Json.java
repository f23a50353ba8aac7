package dev.txn.engine.support.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.source.Cursor;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.MapperFeature;
import tools.jackson.databind.PropertyNamingStrategies;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Converts records to JSON and back, for the state and for reports. Jackson's mapper defines the
 * result. But with that mapper an idle run takes 593 ms instead of 426 ms (medians of 20 runs on
 * two cores), so it is used only for values that {@link FastJsonMapper} cannot handle.
 */
public final class Json {
  /** Holds the mapper, so that it is built when it is first needed. */
  static final class General {
    static final JsonMapper MAPPER =
        JsonMapper.builder(FastJsonTrees.FACTORY)
            // Most cursors have no notes, and the API has no annotations to say so.
            .withConfigOverride(
                Cursor.class,
                override ->
                    override.setInclude(
                        JsonInclude.Value.construct(
                            JsonInclude.Include.NON_NULL, JsonInclude.Include.NON_NULL)))
            .enable(MapperFeature.INFER_RECORD_GETTERS_FROM_COMPONENTS_ONLY)
            .propertyNamingStrategy(PropertyNamingStrategies.SNAKE_CASE)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
            // A count that an earlier release did not store is zero.
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .build();

    private General() {}
  }

  private Json() {}

  public static byte[] bytes(Object value) {
    try {
      return FastJsonTrees.print(FastJsonMapper.toTree(value));
    } catch (NotMappableException e) {
      return General.MAPPER.writeValueAsBytes(value);
    }
  }

  public static String text(Object value) {
    return new String(bytes(value), UTF_8);
  }

  /**
   * The tree that {@code value} gives when written and read back, which therefore equals a stored
   * copy.
   */
  public static JsonNode tree(Object value) {
    return read(bytes(value), JsonNode.class);
  }

  /** A short key derived from the value's JSON, so that equal values have the same key. */
  public static String keyOf(Object value) {
    return UUID.nameUUIDFromBytes(bytes(value)).toString();
  }

  /** A parser without size limits, for rows that txn wrote itself and has already checked. */
  public static JsonParser parser(byte[] json) {
    int any = Integer.MAX_VALUE;
    return JsonFactory.builder()
        .streamReadConstraints(
            StreamReadConstraints.builder()
                .maxStringLength(any)
                .maxNumberLength(any)
                .maxNameLength(any)
                .maxNestingDepth(any)
                .build())
        .build()
        .createParser(ObjectReadContext.empty(), json);
  }

  /** Pretty-prints the tree over several lines. */
  public static String indented(JsonNode tree) {
    return General.MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(tree);
  }

  public static ObjectNode object() {
    return FastJsonTrees.NODES.objectNode();
  }

  public static <T> T read(byte[] json, Class<T> type) {
    try {
      return readFast(FastJsonTrees.parse(json), type);
    } catch (NotMappableException e) {
      return General.MAPPER.readValue(json, type);
    }
  }

  public static <T> T read(JsonNode json, Class<T> type) {
    try {
      return readFast(json, type);
    } catch (NotMappableException e) {
      return General.MAPPER.treeToValue(json, type);
    }
  }

  private static <T> T readFast(JsonNode json, Class<T> type) throws NotMappableException {
    return Optional.ofNullable(FastJsonMapper.fromTree(json, type))
        .filter(type::isInstance)
        .map(type::cast)
        .orElseThrow(NotMappableException::new);
  }
}
