package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.io.PlainJson;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.json.JsonFactory;

/** Checks the values of json columns, which are then kept as they were written. */
public final class JsonValidator {
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(1000)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private final PlainJson plain = new PlainJson();

  public void check(byte[] utf8, int from, int to) throws BadValueException {
    if (plain.valueEnd(utf8, from, to) != to) {
      checkWithJackson(utf8, from, to);
    }
  }

  static void checkWithJackson(byte[] utf8, int from, int to) throws BadValueException {
    // Given bytes, Jackson would guess at their encoding.
    try (JsonParser parser =
        FACTORY.createParser(ObjectReadContext.empty(), new String(utf8, from, to - from, UTF_8))) {
      JsonToken token = parser.nextToken();
      if (token == null) {
        throw new BadValueException("is not JSON");
      }
      while (true) {
        boolean isText = token == JsonToken.VALUE_STRING || token == JsonToken.PROPERTY_NAME;
        // DuckDB's JSON type refuses unpaired surrogates, which would fail the whole transaction.
        if (isText
            && parser
                .getString()
                .codePoints()
                .anyMatch(c -> Character.getType(c) == Character.SURROGATE)) {
          throw new BadValueException("has half of a surrogate pair in a \\u escape");
        }
        if (parser.streamReadContext().inRoot()) {
          break;
        }
        token = parser.nextToken();
      }
      if (parser.nextToken() != null) {
        throw new BadValueException("is more than one JSON value");
      }
    } catch (JacksonException e) {
      throw new BadValueException("is not JSON");
    }
  }
}
