package dev.txn.plugins.http.paging;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.settings.SettingException;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonPointer;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;

/**
 * Locates the values of some JSON Pointers in a response body, in one pass and without holding the
 * body in memory. In a pointer, {@code -} stands for an array's last element.
 */
public final class JsonPage {
  static final byte[] BYTE_ORDER_MARK = "\uFEFF".getBytes(UTF_8);

  private static final int MAX_SUGGESTIONS = 30;
  private static final JsonFactory FACTORY =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNumberLength(Integer.MAX_VALUE)
                  .maxNestingDepth(1100)
                  .build())
          .build();

  private final Map<String, Found> found = new HashMap<>();
  private boolean isOneDocument;

  /**
   * A value that a pointer leads to, with its range of bytes in the body.
   *
   * @param text the value of a string, a number or a boolean; otherwise empty
   * @param size the number of elements or fields
   */
  record Found(JsonToken kind, long from, long to, String text, int size) {
    /** Whether the value is null, false, or has no characters, elements or fields. */
    boolean isBlank() {
      return kind == JsonToken.VALUE_FALSE || (text.isEmpty() && size == 0);
    }

    RequestValue value() {
      return new RequestValue(text, kind != JsonToken.VALUE_STRING);
    }
  }

  /** A pointer, and the part of it that is still to be matched at the current depth. */
  private record Wanted(String whole, JsonPointer rest) {}

  /** Throws {@link JacksonException} if the body is not JSON. */
  JsonPage(InputStream body, List<String> pointers) throws IOException {
    PushbackInputStream in = new PushbackInputStream(body, BYTE_ORDER_MARK.length);
    int skipped = skipByteOrderMark(in);
    try (JsonParser parser = parser(in)) {
      if (parser.nextToken() != null) {
        visit(
            parser,
            pointers.stream()
                .distinct()
                .map(pointer -> new Wanted(pointer, JsonPointer.compile(pointer)))
                .toList(),
            skipped);
        isOneDocument = parser.nextToken() == null;
      }
    }
  }

  static JsonParser parser(InputStream in) {
    return FACTORY.createParser(ObjectReadContext.empty(), in);
  }

  /** Returns how many bytes it has skipped. */
  static int skipByteOrderMark(PushbackInputStream in) throws IOException {
    byte[] start = in.readNBytes(BYTE_ORDER_MARK.length);
    if (Arrays.equals(start, BYTE_ORDER_MARK)) {
      return start.length;
    }
    in.unread(start);
    return 0;
  }

  static List<String> pointersToArrays(Path body) throws IOException {
    return pointersIn(body, parser -> parser.hasToken(JsonToken.START_ARRAY));
  }

  static List<String> pointersToTexts(Path body) throws IOException {
    return pointersIn(
        body, parser -> parser.hasToken(JsonToken.VALUE_STRING) && !parser.getString().isEmpty());
  }

  /** The pointers to all that could be a token or a link. */
  static List<String> pointersToValues(Path body) throws IOException {
    return pointersIn(
        body,
        parser ->
            parser.currentToken().isScalarValue()
                && !parser.getString().matches("|0|-1|null|false"));
  }

  /** The first few pointers that lead to a value of some kind, leaving out those inside arrays. */
  private static List<String> pointersIn(Path body, Predicate<JsonParser> kind) throws IOException {
    List<String> pointers = new ArrayList<>();
    try (PushbackInputStream in =
        new PushbackInputStream(Files.newInputStream(body), BYTE_ORDER_MARK.length)) {
      skipByteOrderMark(in);
      JsonParser parser = parser(in);
      while (pointers.size() < MAX_SUGGESTIONS && parser.nextToken() != null) {
        boolean isWanted = kind.test(parser);
        if (parser.hasToken(JsonToken.START_ARRAY)) {
          parser.skipChildren();
        }
        if (isWanted) {
          pointers.add(parser.streamReadContext().pathAsPointer().toString());
        }
      }
    }
    return pointers;
  }

  public static void requirePointer(String key, @Nullable String pointer) {
    if (pointer != null && !pointer.isEmpty() && !pointer.startsWith("/")) {
      throw new SettingException(
          key,
          "\"" + key + "\" takes a JSON Pointer",
          "it starts with a slash, as in /" + pointer.replace('.', '/'));
    }
  }

  boolean isOneDocument() {
    return isOneDocument;
  }

  Optional<Found> at(String pointer) {
    return Optional.ofNullable(found.get(pointer));
  }

  private void visit(JsonParser parser, List<Wanted> wanted, int skipped) {
    JsonToken kind = parser.currentToken();
    long from = parser.currentTokenLocation().getByteOffset();
    List<Wanted> deeper = wanted.stream().filter(each -> !each.rest().matches()).toList();
    int children = 0;
    while (kind.isStructStart() && !parser.nextToken().isStructEnd()) {
      String name =
          kind == JsonToken.START_OBJECT ? parser.currentName() : Integer.toString(children);
      if (kind == JsonToken.START_OBJECT) {
        parser.nextToken();
      }
      List<Wanted> inside =
          deeper.stream()
              .filter(
                  each ->
                      each.rest().getMatchingProperty().equals(name)
                          || (kind == JsonToken.START_ARRAY
                              && each.rest().getMatchingProperty().equals("-")))
              .map(each -> new Wanted(each.whole(), each.rest().tail()))
              .toList();
      inside.forEach(each -> found.remove(each.whole()));
      if (inside.isEmpty()) {
        parser.skipChildren();
      } else {
        visit(parser, inside, skipped);
      }
      children++;
    }
    for (Wanted each : wanted) {
      if (each.rest().matches()) {
        String text =
            kind.isScalarValue() && kind != JsonToken.VALUE_NULL ? parser.getString() : "";
        found.put(
            each.whole(),
            new Found(
                kind,
                from + skipped,
                parser.currentLocation().getByteOffset() + skipped,
                text,
                children));
      }
    }
  }
}
