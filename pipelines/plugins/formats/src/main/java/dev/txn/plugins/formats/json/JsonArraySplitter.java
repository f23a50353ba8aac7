package dev.txn.plugins.formats.json;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.Bytes;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import java.io.IOException;
import java.util.Arrays;

/** Splits an input that is one JSON array into its elements, holding one at a time. */
final class JsonArraySplitter {
  private final InputBuffer buffer;
  private final String source;
  private byte[] element = new byte[InputBuffer.EXCERPT_BYTES];
  private long length;
  private long line = 1;

  JsonArraySplitter(InputBuffer input, String source) {
    this.buffer = input;
    this.source = source;
  }

  /** Whether the input is a JSON array, as opposed to JSON Lines with a bad first line. */
  static boolean startsWithArray(InputBuffer input) {
    byte[] bytes = input.bytes;
    int open = LineSplitter.skipSpace(bytes, input.start, input.limit);
    if (open == input.limit || bytes[open] != '[') {
      return false;
    }
    int lineEnd = Bytes.find((byte) '\n', bytes, open, input.limit);
    int next = LineSplitter.skipSpace(bytes, lineEnd, input.limit);
    int last = lineEnd - 1;
    while (LineSplitter.skipSpace(bytes, last, lineEnd) == lineEnd) {
      last--;
    }
    return bytes[last] != ']' || next == input.limit || (bytes[next] != '{' && bytes[next] != '[');
  }

  void forEach(LineSplitter.Handler handler) throws IOException {
    skipSpace();
    next();
    int end = skipSpace() == ']' ? next() : ',';
    while (end == ',') {
      skipSpace();
      long first = line;
      end = readElement();
      if (length == 0) {
        throw malformedArrayError("has a comma without a value");
      } else if (length > buffer.maxRecordBytes()) {
        buffer.rejectAsTooLong(
            first,
            Arrays.copyOf(element, Math.min(InputBuffer.EXCERPT_BYTES, buffer.maxRecordBytes())));
      } else {
        handler.line(first, element, 0, (int) length);
      }
    }
    if (skipSpace() >= 0) {
      throw malformedArrayError("goes on after its end");
    }
  }

  /** Reads up to the comma or bracket that ends an element, and returns that character. */
  private int readElement() throws IOException {
    length = 0;
    long depth = 0;
    boolean inString = false;
    boolean escaped = false;
    for (int b = next(); b >= 0; b = next()) {
      if (inString) {
        if (b == '\n') {
          throw malformedArrayError("has a string that is not closed");
        }
        inString = escaped || b != '"';
        escaped = !escaped && b == '\\';
      } else if (depth <= 0 && (b == ',' || b == ']')) {
        return b;
      } else {
        inString = b == '"';
        depth +=
            switch (b) {
              case '{', '[' -> 1;
              case '}', ']' -> -1;
              default -> 0;
            };
      }
      appendToElement(b);
    }
    throw malformedArrayError("is cut short");
  }

  private void appendToElement(int b) {
    if (length < buffer.maxRecordBytes()) {
      if (length == element.length) {
        element = Arrays.copyOf(element, (int) Math.min(2 * length, buffer.maxRecordBytes()));
      }
      element[(int) length] = (byte) b;
    }
    length++;
  }

  private int skipSpace() throws IOException {
    while (buffer.peek() >= 0
        && LineSplitter.skipSpace(buffer.bytes, buffer.start, buffer.start + 1) > buffer.start) {
      next();
    }
    return buffer.peek();
  }

  private int next() throws IOException {
    int b = buffer.next();
    line += b == '\n' ? 1 : 0;
    return b;
  }

  private TxnException malformedArrayError(String how) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT,
        source + ":" + line + ": the JSON array " + how,
        "put the whole, valid file in its place, and run the same command again");
  }
}
