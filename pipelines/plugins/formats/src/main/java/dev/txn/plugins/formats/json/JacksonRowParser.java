package dev.txn.plugins.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/**
 * Parses any JSON object into a row with Jackson, and explains what is wrong with a record that is
 * not a valid object.
 */
final class JacksonRowParser {
  private static final int MAX_DEPTH = 1000;
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private JacksonRowParser() {}

  /** Offers the object's values to the row. Returns null, or why the record is bad. */
  static @Nullable String parse(byte[] bytes, int from, int to, JsonRow row) {
    try (JsonParser parser =
        FACTORY.createParser(ObjectReadContext.empty(), bytes, from, to - from)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        return "the line is not a JSON object";
      }
      for (String field = parser.nextName(); field != null; field = parser.nextName()) {
        JsonToken token = parser.nextToken();
        JsonRow.Use[] uses = row.usesOf(field);
        int start = from + (int) parser.currentTokenLocation().getByteOffset();
        parser.skipChildren();
        if (uses.length == 0 && row.wantsExtras()) {
          parser.finishToken();
          row.offerExtra(
              field, bytes, start, from + (int) parser.currentLocation().getByteOffset());
        }
        if (uses.length == 0 || token == JsonToken.VALUE_NULL) {
          continue;
        }
        String text = token == JsonToken.VALUE_STRING ? parser.getString() : null;
        if (text != null
            && text.codePoints()
                .anyMatch(c -> c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE)) {
          return "the field \"" + field + "\" has half of a surrogate pair in a \\u escape";
        }
        int end = from + (int) parser.currentLocation().getByteOffset();
        for (JsonRow.Use use : uses) {
          if (text == null || use.wantsJson()) {
            row.offer(use, bytes, start, end);
          } else {
            byte[] utf8 = text.getBytes(UTF_8);
            row.offer(use, utf8, 0, utf8.length);
          }
        }
      }
      return parser.nextToken() == null ? null : "the line has more than one JSON value";
    } catch (StreamConstraintsException e) {
      return "the JSON is nested past " + MAX_DEPTH + " levels, or has a key past 50,000 bytes";
    } catch (JacksonException e) {
      String place = e.getLocation() == null ? "" : " near byte " + e.getLocation().getByteOffset();
      // The rest of Jackson's message speaks of its own options.
      return "not valid JSON"
          + place
          + ": "
          + e.getOriginalMessage()
              .split(
                  " \\(start marker| \\(for |: enable `|: was expecting \\(|: expected a valid", 2)[
              0];
    }
  }
}
