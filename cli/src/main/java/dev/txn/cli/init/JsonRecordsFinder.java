package dev.txn.cli.init;

import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.core.json.JsonFactory;

/** Finds the array of records inside a JSON document, such as an API's saved answer. */
final class JsonRecordsFinder {
  /** An array of such a name holds the records, however small it is. */
  private static final Pattern USUAL_NAME =
      Pattern.compile("(?i)(/\\w+)?/(data|results?|records|rows|values?|features|hits|entries)");

  /** For each array of objects that is not inside another array, how many tokens it has. */
  private final Map<String, Long> tokensByPointer = new LinkedHashMap<>();

  private int documents;

  private JsonRecordsFinder() {}

  /** Returns the pointer to the records, judging by the first bytes of an input. */
  static Optional<String> find(ByteBuffer head) {
    JsonRecordsFinder finder = new JsonRecordsFinder();
    byte[] bytes = new byte[head.remaining()];
    head.duplicate().get(bytes);
    long tokens = finder.measure(bytes);
    return finder.tokensByPointer.entrySet().stream()
        .max(Map.Entry.comparingByValue())
        .filter(
            largest ->
                (finder.documents == 1 && 2 * largest.getValue() > tokens)
                    || (USUAL_NAME.matcher(largest.getKey()).matches()
                        && (finder.documents == 1 || 2 * largest.getValue() > tokens)))
        .map(Map.Entry::getKey);
  }

  /** Counts the tokens in each array, and returns the number of all tokens. */
  private long measure(byte[] bytes) {
    long tokens = 0;
    try (JsonParser parser = new JsonFactory().createParser(ObjectReadContext.empty(), bytes)) {
      String array = null;
      int arrayDepth = 0;
      for (JsonToken token = parser.nextToken(); token != null; token = parser.nextToken()) {
        tokens++;
        TokenStreamContext place = parser.streamReadContext();
        if (token.isStructStart() && place.getNestingDepth() == 1) {
          documents++;
        }
        if (token == JsonToken.START_ARRAY && arrayDepth == 0) {
          arrayDepth = place.getNestingDepth();
          array = place.getParent().pathAsPointer().toString();
        } else if (place.getNestingDepth() < arrayDepth) {
          arrayDepth = 0;
        } else if (arrayDepth > 1
            && (tokensByPointer.containsKey(array) || token == JsonToken.START_OBJECT)) {
          tokensByPointer.merge(array, 1L, Long::sum);
        }
      }
    } catch (JacksonException e) {
      // The head ends in the middle of a value. What came before it is evidence enough.
      return tokens;
    }
    return tokens;
  }
}
