package dev.txn.plugins.process.singer;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.settings.ByteSize;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a stream into lines. It fails as soon as a line passes the length limit, which bounds its
 * memory.
 */
final class LineReader {
  private final InputStream in;
  private final int maxLineBytes;
  private final String source;
  private final byte[] buffer = new byte[1 << 16];
  private int start;
  private int end;

  LineReader(InputStream in, int maxLineBytes, String source) {
    this.in = in;
    this.maxLineBytes = maxLineBytes;
    this.source = source;
  }

  /** Returns the next line without its line feed, or null after the last. */
  byte @Nullable [] next() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    while (true) {
      if (start == end) {
        start = 0;
        end = Math.max(0, in.read(buffer));
        if (end == 0) {
          return line.size() == 0 ? null : line.toByteArray();
        }
      }
      int at = start;
      while (at < end && buffer[at] != '\n') {
        at++;
      }
      line.write(buffer, start, at - start);
      start = Math.min(at + 1, end);
      if (line.size() > maxLineBytes) {
        throw new TxnException(
            ErrorCode.MALFORMED_INPUT,
            source + " has a line of more than " + new ByteSize(maxLineBytes),
            "have each message written on a line of its own");
      } else if (at < end) {
        return line.toByteArray();
      }
    }
  }
}
