package dev.txn.plugins.formats.json;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Bytes;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import java.io.IOException;
import java.util.Arrays;

/** Splits an input that is one JSON array into its elements, holding one at a time. */
final class JsonArraySplitter {
  private final InputBuffer window;
  private final String source;
  private byte[] element = new byte[InputBuffer.EXCERPT];
  private long length;
  private long line = 1;

  JsonArraySplitter(InputBuffer window, String source) {
    this.window = window;
    this.source = source;
  }

  /** Whether the input is a JSON array, as opposed to JSON Lines with a bad first line. */
  static boolean startsIn(InputBuffer window) {
    byte[] bytes = window.bytes;
    int open = LineSplitter.skipSpace(bytes, window.start, window.limit);
    if (open == window.limit || bytes[open] != '[') {
      return false;
    }
    int lineEnd = Bytes.find((byte) '\n', bytes, open, window.limit);
    int next = LineSplitter.skipSpace(bytes, lineEnd, window.limit);
    int last = lineEnd - 1;
    while (LineSplitter.skipSpace(bytes, last, lineEnd) == lineEnd) {
      last--;
    }
    return bytes[last] != ']' || next == window.limit || (bytes[next] != '{' && bytes[next] != '[');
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
        throw broken("has a comma without a value");
      } else if (length > window.maxRecordBytes()) {
        window.rejectAsTooLong(
            first, Arrays.copyOf(element, Math.min(InputBuffer.EXCERPT, window.maxRecordBytes())));
      } else {
        handler.line(first, element, 0, (int) length);
      }
    }
    if (skipSpace() >= 0) {
      throw broken("goes on after its end");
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
          throw broken("has a string that is not closed");
        }
        inString = escaped || b != '"';
        escaped = !escaped && b == '\\';
      } else if (depth <= 0 && (b == ',' || b == ']')) {
        return b;
      } else {
        inString = b == '"';
        depth += b == '{' || b == '[' ? 1 : b == '}' || b == ']' ? -1 : 0;
      }
      keep(b);
    }
    throw broken("is cut short");
  }

  private void keep(int b) {
    if (length < window.maxRecordBytes()) {
      if (length == element.length) {
        element = Arrays.copyOf(element, (int) Math.min(2 * length, window.maxRecordBytes()));
      }
      element[(int) length] = (byte) b;
    }
    length++;
  }

  private int skipSpace() throws IOException {
    while (window.peek() >= 0
        && LineSplitter.skipSpace(window.bytes, window.start, window.start + 1) > window.start) {
      next();
    }
    return window.peek();
  }

  private int next() throws IOException {
    int b = window.next();
    line += b == '\n' ? 1 : 0;
    return b;
  }

  private TxnException broken(String how) {
    return new TxnException(
        Fault.PERMANENT,
        source + ":" + line + ": the JSON array " + how,
        "put the whole, valid file in its place, and run the same command again");
  }
}
