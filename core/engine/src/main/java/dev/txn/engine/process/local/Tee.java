package dev.txn.engine.process.local;

import dev.txn.api.io.BlockInputStream;
import dev.txn.engine.support.ProgressMeter;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/**
 * Copies and counts all that is read or skipped, and notes what tells an empty or a cut export.
 * Closing it does nothing.
 */
final class Tee extends BlockInputStream {
  /** With the bytes of a byte order mark, in any encoding. */
  private static final String BLANK = " \t\r\n\0\u00ef\u00bb\u00bf\u00fe\u00ff";

  private final InputStream in;
  private final OutputStream copy;
  private final ProgressMeter meter;
  private boolean endsLine;
  private boolean hasText;

  Tee(InputStream in, OutputStream copy, ProgressMeter meter) {
    this.in = in;
    this.copy = copy;
    this.meter = meter;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    int count = in.read(buffer, offset, length);
    if (count > 0) {
      endsLine = buffer[offset + count - 1] == '\n';
      for (int i = 0; i < count && !hasText; i++) {
        hasText = BLANK.indexOf(buffer[offset + i] & 0xFF) < 0;
      }
      copy.write(buffer, offset, count);
      meter.read(count, 0);
    }
    return count;
  }

  boolean endsLine() {
    return endsLine;
  }

  boolean hasText() {
    return hasText;
  }
}
