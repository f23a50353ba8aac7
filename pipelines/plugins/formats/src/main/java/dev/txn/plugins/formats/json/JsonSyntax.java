package dev.txn.plugins.formats.json;

import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;

/** Creates Jackson's parsers with txn's limits, and puts their errors into words. */
final class JsonSyntax {
  private static final int MAX_DEPTH = 1000;

  /** Lets a repeated key pass, since that spoils only the record that has it. */
  private static final JsonFactory FOR_DOCUMENTS =
      JsonFactory.builder()
          .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
          .streamReadConstraints(
              StreamReadConstraints.builder()
                  .maxNestingDepth(MAX_DEPTH)
                  .maxStringLength(Integer.MAX_VALUE)
                  .maxNumberLength(Integer.MAX_VALUE)
                  .build())
          .build();

  private static final JsonFactory FOR_RECORDS =
      FOR_DOCUMENTS.rebuild().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

  private JsonSyntax() {}

  static JsonParser parserOfRecord(byte[] bytes, int from, int to) {
    return FOR_RECORDS.createParser(ObjectReadContext.empty(), bytes, from, to - from);
  }

  static JsonParser parserOfDocuments(InputStream input) {
    return FOR_DOCUMENTS.createParser(ObjectReadContext.empty(), input);
  }

  /**
   * Returns null if the bytes are JSON objects or arrays, and otherwise what is wrong with them.
   */
  static @Nullable String defectOfDocuments(byte[] bytes, int from, int to) {
    try (JsonParser parser =
        FOR_DOCUMENTS.createParser(ObjectReadContext.empty(), bytes, from, to - from)) {
      while (parser.nextToken() != null) {
        if (!parser.currentToken().isStructStart()) {
          return "the line is not a JSON object or array";
        }
        parser.skipChildren();
      }
      return null;
    } catch (JacksonException e) {
      return describe(e);
    }
  }

  /** Returns the text of a quoted string, unless the string is not valid. */
  static Optional<String> textOf(byte[] quoted, int length) {
    try (JsonParser parser = parserOfRecord(quoted, 0, length)) {
      return Optional.ofNullable(parser.nextStringValue());
    } catch (JacksonException e) {
      return Optional.empty();
    }
  }

  static String describe(JacksonException e) {
    if (e instanceof StreamConstraintsException) {
      return "the JSON is nested past " + MAX_DEPTH + " levels, or has a key past 50,000 bytes";
    }
    String place = e.getLocation() == null ? "" : " near byte " + e.getLocation().getByteOffset();
    if (e.getOriginalMessage().contains("COMMENTS")) {
      return "not valid JSON" + place + ": \"/\" may start a comment, and JSON has no comments";
    }
    // The rest of Jackson's message speaks of its own options.
    String[] parts =
        e.getOriginalMessage()
            .split(
                " \\(start marker| \\(for |: enable `| \\(consider enabling|: was expecting \\(|:"
                    + " expected a valid",
                2);
    return "not valid JSON" + place + ": " + parts[0];
  }
}
