package dev.txn.plugins.formats;

import dev.txn.api.io.Bytes;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import java.io.IOException;

/** Splits an input at LF and CRLF, or at CR if it has no LF. */
final class Lines {

  private final Window window;
  private final byte lineEnd;
  private final int maxBytes;

  // The current line, without its end. Of one that is too long, this is only the beginning.
  byte[] bytes = {};
  int from;
  int to;
  long number;
  boolean isTooLong;
  boolean hasEnd;

  /** Takes one line or record, without its end. */
  interface Handler {
    void line(long number, byte[] bytes, int from, int to);
  }

  private Lines(Window window, byte lineEnd) {
    this.window = window;
    this.lineEnd = lineEnd;
    this.maxBytes = window.maxRecordBytes();
  }

  static Lines of(Window window) {
    boolean onlyCr =
        Bytes.find((byte) '\n', window.bytes, window.start, window.limit) == window.limit
            && Bytes.find((byte) '\r', window.bytes, window.start, window.limit) < window.limit - 1;
    return new Lines(window, (byte) (onlyCr ? '\r' : '\n'));
  }

  /** For an input that grows, where an LF may yet come. */
  static Lines endedByLf(Window window) {
    return new Lines(window, (byte) '\n');
  }

  /** Cuts between lines. */
  static Framing framing(RowWriter rows) {
    return (input, goal, growth) -> {
      Window window = new Window(input, rows);
      Lines lines = endedByLf(window);
      long bytes = 0;
      long ends = 0;
      while (bytes < goal && lines.next() && (lines.hasEnd || growth == Framing.Growth.ENDED)) {
        bytes = window.position();
        ends += lines.hasEnd ? 1 : 0;
      }
      return new Framing.Extent(bytes, ends);
    };
  }

  /** Hands over each line. Empty ones are passed over, and overlong ones rejected. */
  void forEach(Handler handler) throws IOException {
    while (next()) {
      if (isTooLong) {
        window.rejectAsTooLong(number, bytes);
      } else if (to > from) {
        handler.line(number, bytes, from, to);
      }
    }
  }

  boolean next() throws IOException {
    int end = Bytes.find(lineEnd, window.bytes, window.start, window.limit);
    while (end == window.limit && !window.hasEnded() && !window.isOverfull()) {
      window.fill();
      end = Bytes.find(lineEnd, window.bytes, window.start, window.limit);
    }
    if (window.start == window.limit) {
      return false;
    }
    number++;
    bytes = window.bytes;
    from = window.start;
    to = end > from && bytes[end - 1] == '\r' ? end - 1 : end;
    isTooLong = to - from > maxBytes;
    if (isTooLong) {
      bytes = window.excerpt(from);
      from = 0;
      to = bytes.length;
    }
    for (window.start = end; window.start == window.limit && window.peek() >= 0; ) {
      window.start = Bytes.find(lineEnd, window.bytes, window.start, window.limit);
    }
    hasEnd = window.start < window.limit;
    window.start += hasEnd ? 1 : 0;
    return true;
  }

  static boolean isBlank(byte[] bytes, int from, int to) {
    return JsonScanner.skipSpace(bytes, from, to) == to;
  }
}
