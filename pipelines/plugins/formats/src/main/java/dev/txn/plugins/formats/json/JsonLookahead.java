package dev.txn.plugins.formats.json;

import dev.txn.api.io.BlockInputStream;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.exc.JacksonIOException;

/**
 * Finds out what starts at the current line of an input, and consumes nothing. It holds what it
 * reads, so it reads only up to a limit. This is how a document of several lines is told from a
 * line of JSON Lines that is cut short.
 */
final class JsonLookahead extends BlockInputStream {
  /** How far to look where a document may be of any size, and is then streamed. */
  private static final int STREAMING_LIMIT = 4 << 20;

  private final InputBuffer buffer;
  private final boolean allowsArrays;
  private final int limit;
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

  private JsonLookahead(InputBuffer buffer, boolean allowsArrays, int limit) {
    this.buffer = buffer;
    this.allowsArrays = allowsArrays;
    this.limit = Math.min(limit, buffer.maxRecordBytes());
  }

  /** Looks for objects or arrays that may be of any size. */
  static Shape shapeOfDocuments(InputBuffer buffer) throws IOException {
    return new JsonLookahead(buffer, true, STREAMING_LIMIT).shape();
  }

  /** Looks for objects on a first line, which may be of any length. */
  static Shape shapeOfFirstRecords(InputBuffer buffer) throws IOException {
    return new JsonLookahead(buffer, false, STREAMING_LIMIT).shape();
  }

  /** Looks for objects, as far as one record can reach. */
  static Shape shapeOfRecords(InputBuffer buffer) throws IOException {
    return new JsonLookahead(buffer, false, Integer.MAX_VALUE).shape();
  }

  private Shape shape() throws IOException {
    int first = skipBlanks(0);
    if (byteAt(first) != '{' && !(allowsArrays && byteAt(first) == '[')) {
      return Shape.OTHER;
    }
    Shape shape = isPrettyPrintedAt(first) ? Shape.SEVERAL_LINES : parseFrom(first);
    return shape == Shape.SEVERAL_LINES && isAtLimit && isNextLineOneLongDocument()
        ? Shape.OTHER
        : shape;
  }

  /** A cut line and a very long line after it look like one valid document, up to the limit. */
  private boolean isNextLineOneLongDocument() throws IOException {
    int at = 0;
    while (byteAt(at) >= 0 && !isLineEnd(byteAt(at))) {
      at++;
    }
    return parseFrom(skipLineEnds(at)) == Shape.ONE_DOCUMENT && isAtLimit;
  }

  @Override
  public int read(byte[] target, int at, int length) throws IOException {
    if (byteAt(offset) < 0) {
      return -1;
    }
    int count = Math.min(length, Math.min(limit + 1, buffer.limit - buffer.start) - offset);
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
    return byteAt(brace) == '{' && isLineEnd(byteAt(at)) && byteAt(skipLineEnds(at)) == '"';
  }

  private Shape parseFrom(int from) throws IOException {
    offset = from;
    isAtLimit = false;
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
        } while (!endsLine(from + (int) parser.currentLocation().getByteOffset()));
        return shapeOf(documents, parser.currentLocation().getLineNr() > 1);
      } catch (JacksonIOException e) {
        throw e.getCause();
      } catch (JacksonException e) {
        return isAtLimit
            ? shapeOf(documents, parser.currentLocation().getLineNr() > 1)
            : Shape.OTHER;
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

  private int skipLineEnds(int from) throws IOException {
    int at = from;
    while (isLineEnd(byteAt(at))) {
      at = skipBlanks(at + 1);
    }
    return at;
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
    if (at > limit) {
      isAtLimit = true;
      return -1;
    } else if (at >= buffer.limit - buffer.start && !buffer.hasEnded()) {
      buffer.fill();
    }
    return at < buffer.limit - buffer.start ? buffer.bytes[buffer.start + at] & 0xFF : -1;
  }
}
