package dev.txn.plugins.http.paging;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.io.SequenceInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Finds the fields by which a response says that more pages follow, under their usual names. */
final class PagingSigns {
  private static final int MAX_DEPTH = 6;
  private static final Pattern MORE =
      Pattern.compile("has(more|next)(pages?|results|items|records)?|more(results|items|records)?");
  private static final Pattern LAST = Pattern.compile("islast(page)?|endofstream");
  private static final Pattern NEXT =
      Pattern.compile(
          "(odata)?next(page|records)?(cursor|token|link|ur[li]|offset|number)?"
              + "|continuationtoken|after(cursor|url)");

  private PagingSigns() {}

  /**
   * The pointer to such a field outside the records and all arrays. Some servers name a cursor on
   * the last page too, so a flag for the last page overrules all but a flag for more.
   */
  static Optional<String> findIn(Path body, JsonPage.Found records) throws IOException {
    try (PushbackInputStream in =
        new PushbackInputStream(withoutRecords(body, records), JsonPage.BYTE_ORDER_MARK.length)) {
      JsonPage.skipByteOrderMark(in);
      JsonParser parser = JsonPage.parser(in);
      String sign = null;
      boolean isLast = false;
      while (parser.nextToken() != null) {
        if (parser.hasToken(JsonToken.PROPERTY_NAME)
            && parser.streamReadContext().getNestingDepth() <= MAX_DEPTH) {
          String pointer = parser.streamReadContext().pathAsPointer().toString();
          String name = parser.currentName().toLowerCase(Locale.ROOT).replaceAll("[^a-z]", "");
          JsonToken value = parser.nextToken();
          if (saysLast(name, value)) {
            isLast = true;
          } else if (saysMore(name, parser)) {
            if (value.isBoolean()) {
              return Optional.of(pointer);
            }
            sign = sign == null ? pointer : sign;
          }
        }
        if (parser.hasToken(JsonToken.START_ARRAY)) {
          parser.skipChildren();
        }
      }
      return isLast ? Optional.empty() : Optional.ofNullable(sign);
    }
  }

  private static boolean saysLast(String name, JsonToken value) {
    return (value == JsonToken.VALUE_FALSE && MORE.matcher(name).matches())
        || (value == JsonToken.VALUE_TRUE && LAST.matcher(name).matches());
  }

  private static boolean saysMore(String name, JsonParser atValue) {
    JsonToken value = atValue.currentToken();
    if (value.isBoolean()) {
      return value == JsonToken.VALUE_TRUE
          ? MORE.matcher(name).matches() || NEXT.matcher(name).matches()
          : LAST.matcher(name).matches();
    }
    // As in links.next.href, or paging.next.after.
    String parent =
        Optional.ofNullable(atValue.streamReadContext().getParent())
            .map(around -> around.currentName())
            .orElse("");
    return (NEXT.matcher(name).matches() || parent.matches("next(_page|Page)?"))
        && value.isScalarValue()
        && value != JsonToken.VALUE_NULL
        && !atValue.getString().matches("0?|-1");
  }

  /** The body with null in place of the records, which spares parsing them once more. */
  private static InputStream withoutRecords(Path body, JsonPage.Found records) throws IOException {
    return new SequenceInputStream(
        Collections.enumeration(
            List.of(
                new Records("", body, 0, records.from(), false).open(),
                new ByteArrayInputStream("null".getBytes(UTF_8)),
                new Records("", body, records.to(), Files.size(body), false).open())));
  }
}
