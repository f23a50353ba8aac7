package dev.txn.plugins.formats.json;

import dev.txn.api.io.BlockInputStream;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;

/**
 * Finds out what starts at the current line of an input, and consumes nothing. It reads at most
 * {@code max_record} ahead. This is how a document of several lines is told from a line of JSON
 * Lines that is cut short.
 */
final class JsonLookahead extends BlockInputStream {
  private final InputBuffer buffer;
  private int offset;
  private boolean isAtLimit;

  /** What starts at a line. */
  enum Shape {
    /** One valid document that ends with the line, or that passes the limit on it. */
    ONE_DOCUMENT,
    /** Valid documents with no line end between them. */
    SEVERAL_DOCUMENTS,
    /** A document that goes on in the next line. */
    SEVERAL_LINES,
    /** A line that is bad or blank. */
    OTHER
  }

  private JsonLookahead(InputBuffer buffer) {
    this.buffer = buffer;
  }

  /** Looks at the unread bytes. An array counts as a document only with {@code allowsArrays}. */
  static Shape shapeAt(InputBuffer buffer, boolean allowsArrays) throws IOException {
    JsonLookahead ahead = new JsonLookahead(buffer);
    int first = ahead.skipBlanks(0);
    if (ahead.byteAt(first) != '{' && !(allowsArrays && ahead.byteAt(first) == '[')) {
      return Shape.OTHER;
    }
    return ahead.isPrettyPrintedAt(first) ? Shape.SEVERAL_LINES : ahead.parse(allowsArrays);
  }

  @Override
  public int read(byte[] target, int at, int length) throws IOException {
    if (byteAt(offset) < 0) {
      return -1;
    }
    int count = Math.min(length, buffer.limit - buffer.start - offset);
    for (int i = 0; i < count; i++) {
      // Only ASCII decides the shape. Text in a wrong encoding spoils only its own record, later.
      byte b = buffer.bytes[buffer.start + offset + i];
      target[at + i] = b < 0 ? (byte) 'x' : b;
    }
    offset += count;
    return count;
  }

  /**
   * Whether a brace ends its line and a key starts the next. JSON Lines never looks like this, so
   * it is a document even if it is damaged further on, and none of its lines is taken for a record.
   */
  private boolean isPrettyPrintedAt(int brace) throws IOException {
    int at = skipBlanks(brace + 1);
    if (byteAt(brace) != '{' || !isLineEnd(byteAt(at))) {
      return false;
    }
    while (isLineEnd(byteAt(at))) {
      at = skipBlanks(at + 1);
    }
    return byteAt(at) == '"';
  }

  private Shape parse(boolean allowsArrays) throws IOException {
    int documents = 0;
    try (JsonParser parser = JsonSyntax.parserOfDocuments(this)) {
      try {
        do {
          JsonToken first = parser.nextToken();
          if (first != JsonToken.START_OBJECT
              && !(allowsArrays && first == JsonToken.START_ARRAY)) {
            return Shape.OTHER;
          }
          documents++;
          parser.skipChildren();
        } while (!endsLine((int) parser.currentLocation().getByteOffset()));
        return shapeOf(documents, parser.currentLocation().getLineNr() > 1);
      } catch (JacksonIOException e) {
        throw e.getCause();
      } catch (JacksonException e) {
        // A cut line and a very long line after it are valid together, but not with a third line.
        int lines = parser.currentLocation().getLineNr();
        return isAtLimit && lines != 2 ? shapeOf(documents, lines > 2) : Shape.OTHER;
      }
    }
  }

  private static Shape shapeOf(int documents, boolean hasSeveralLines) {
    if (hasSeveralLines) {
      return Shape.SEVERAL_LINES;
    }
    return documents > 1 ? Shape.SEVERAL_DOCUMENTS : Shape.ONE_DOCUMENT;
  }

  private boolean endsLine(int from) throws IOException {
    int next = byteAt(skipBlanks(from));
    return next < 0 || isLineEnd(next);
  }

  private static boolean isLineEnd(int b) {
    return b == '\n' || b == '\r';
  }

  private int skipBlanks(int from) throws IOException {
    int at = from;
    while (byteAt(at) == ' ' || byteAt(at) == '\t') {
      at++;
    }
    return at;
  }

  /** Returns an unread byte, or -1 at the end of the input and at the limit. */
  private int byteAt(int at) throws IOException {
    if (at >= buffer.limit - buffer.start && !buffer.hasEnded()) {
      isAtLimit = at > buffer.maxRecordBytes();
      if (!isAtLimit) {
        buffer.fill();
      }
    }
    return at < buffer.limit - buffer.start ? buffer.bytes[buffer.start + at] & 0xFF : -1;
  }
}
