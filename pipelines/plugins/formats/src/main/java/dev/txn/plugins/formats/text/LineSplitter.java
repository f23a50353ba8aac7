package dev.txn.plugins.formats.text;

import dev.txn.api.io.Bytes;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import java.io.IOException;

/** Splits an input at LF and CRLF, or at CR if it has no LF. */
public final class LineSplitter {

  private final InputBuffer window;
  private final byte lineEnd;
  private final int maxBytes;

  // The current line, without its line end. If the line is too long, this is only its beginning.
  public byte[] bytes = {};
  public int from;
  public int to;
  public long number;
  public boolean isTooLong;
  public boolean hasEnd;

  /** Takes one line or record, without its end. */
  public interface Handler {
    void line(long number, byte[] bytes, int from, int to);
  }

  private LineSplitter(InputBuffer window, byte lineEnd) {
    this.window = window;
    this.lineEnd = lineEnd;
    this.maxBytes = window.maxRecordBytes();
  }

  public static LineSplitter of(InputBuffer window) {
    boolean onlyCr =
        Bytes.find((byte) '\n', window.bytes, window.start, window.limit) == window.limit
            && Bytes.find((byte) '\r', window.bytes, window.start, window.limit) < window.limit - 1;
    return new LineSplitter(window, (byte) (onlyCr ? '\r' : '\n'));
  }

  /** Splits only at LF. This is for an input that grows, where an LF may yet follow a CR. */
  public static LineSplitter endedByLf(InputBuffer window) {
    return new LineSplitter(window, (byte) '\n');
  }

  /** Returns a framing that cuts an input between lines. */
  public static Framing framing(RowWriter rows) {
    return (input, goal, growth) -> {
      InputBuffer window = new InputBuffer(input, rows);
      LineSplitter lines = endedByLf(window);
      long bytes = 0;
      long ends = 0;
      while (bytes < goal && lines.next() && (lines.hasEnd || growth == Framing.Growth.ENDED)) {
        bytes = window.position();
        ends += lines.hasEnd ? 1 : 0;
      }
      return new Framing.Extent(bytes, ends);
    };
  }

  /** Passes each line to the handler. Empty lines are skipped, and overlong lines are rejected. */
  public void forEach(Handler handler) throws IOException {
    while (next()) {
      if (isTooLong) {
        window.rejectAsTooLong(number, bytes);
      } else if (to > from) {
        handler.line(number, bytes, from, to);
      }
    }
  }

  public boolean next() throws IOException {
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

  public static boolean isBlank(byte[] bytes, int from, int to) {
    return skipSpace(bytes, from, to) == to;
  }

  public static int skipSpace(byte[] bytes, int from, int to) {
    // Usually there is no space, and a JIT-compiled loop is costly to enter.
    return from < to && bytes[from] > ' ' ? from : spaceEnd(bytes, from, to);
  }

  private static int spaceEnd(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to
        && (bytes[at] == ' ' || bytes[at] == '\t' || bytes[at] == '\r' || bytes[at] == '\n')) {
      at++;
    }
    return at;
  }
}
