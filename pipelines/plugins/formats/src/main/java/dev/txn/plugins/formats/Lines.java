package dev.txn.plugins.formats;

import dev.txn.api.rows.RowWriter;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Splits an input at LF and CRLF. Empty lines are counted and passed over; overlong ones are
 * rejected.
 */
final class Lines {
  private static final VarHandle LONGS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long ONES = 0x0101010101010101L;

  private Lines() {}

  /** Takes one line, without its end. */
  interface Handler {
    void line(long number, byte[] bytes, int from, int to);
  }

  static void forEach(InputStream input, RowWriter rows, Handler handler) throws IOException {
    Window window = new Window(input, rows);
    long number = 0;
    while (window.start < window.limit || !window.hasEnded()) {
      int from = window.start;
      int end = lineFeed(window.bytes, from, window.limit);
      if (end < window.limit || window.hasEnded()) {
        number++;
        window.start = Math.min(end + 1, window.limit);
        int to = end > from && window.bytes[end - 1] == '\r' ? end - 1 : end;
        if (to - from > rows.maxRecordBytes()) {
          window.rejectAsTooLong(number, window.excerpt(from));
        } else if (to > from) {
          handler.line(number, window.bytes, from, to);
        }
      } else if (window.isOverfull()) {
        window.rejectAsTooLong(++number, window.excerpt(from));
        passLine(window);
      } else {
        window.fill();
      }
    }
  }

  private static void passLine(Window window) throws IOException {
    while (window.peek() >= 0) {
      window.start = lineFeed(window.bytes, window.start, window.limit);
      if (window.start < window.limit) {
        window.start++;
        return;
      }
    }
  }

  /** The index of the first LF, or {@code to}. It looks at eight bytes at a time. */
  private static int lineFeed(byte[] bytes, int from, int to) {
    int at = from;
    for (; at + Long.BYTES <= to; at += Long.BYTES) {
      long word = (long) LONGS.get(bytes, at) ^ (ONES * '\n');
      long zeros = (word - ONES) & ~word & (ONES << 7);
      if (zeros != 0) {
        return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE;
      }
    }
    while (at < to && bytes[at] != '\n') {
      at++;
    }
    return at;
  }
}
