package dev.txn.plugins.process.singer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectReader;
import tools.jackson.databind.json.JsonMapper;

/**
 * One line of a Singer tap's output, split into its top-level fields. Each value keeps its original
 * bytes, so that no number is rounded.
 */
final class TapMessage {
  static final JsonMapper JSON =
      JsonMapper.builder(
              JsonFactory.builder()
                  .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
                  .streamReadConstraints(
                      StreamReadConstraints.builder()
                          .maxStringLength(Integer.MAX_VALUE)
                          .maxNumberLength(Integer.MAX_VALUE)
                          .build())
                  .build())
          .build();

  private static final byte[] NULL = "null".getBytes(UTF_8);

  private final Map<String, String> texts = new HashMap<>();
  private final Map<String, byte[]> values = new HashMap<>();

  /** Throws {@link JacksonException} for a line that is not JSON. */
  TapMessage(byte[] line) {
    try (JsonParser parser = JSON.createParser(line)) {
      for (String name = parser.nextToken() == JsonToken.START_OBJECT ? parser.nextName() : null;
          name != null;
          name = parser.nextName()) {
        if (parser.nextToken() == JsonToken.VALUE_STRING) {
          texts.put(name, parser.getString());
        }
        int start = (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren();
        values.put(
            name, Arrays.copyOfRange(line, start, (int) parser.currentLocation().getByteOffset()));
      }
    }
  }

  /** Whether two texts are the same JSON, apart from spaces and the order of keys. */
  static boolean isSameValue(String json, String other) {
    ObjectReader exact = JSON.reader(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);
    try {
      return json.equals(other) || exact.readTree(json).equals(exact.readTree(other));
    } catch (JacksonException | NumberFormatException e) {
      // An initial cursor need not be JSON, and an exponent may be too large for any number.
      return false;
    }
  }

  String type() {
    return text("type").toUpperCase(Locale.ROOT);
  }

  /** Whether the field is there, and not null. */
  boolean has(String name) {
    return !Arrays.equals(json(name), NULL);
  }

  /** Returns the value of a string field; empty if there is no such field. */
  String text(String name) {
    return texts.getOrDefault(name, "");
  }

  byte[] json(String name) {
    return values.getOrDefault(name, NULL);
  }

  JsonNode tree(String name) {
    return JSON.readTree(json(name));
  }
}
