package dev.txn.cli.text;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;

/**
 * Writes rows in UTF-8 to a terminal, and escapes every control character except tab and line feed,
 * as JSON would.
 */
public final class EscapingOutputStream extends OutputStream {
  /** The first of the two bytes of U+0080 to U+00BF. */
  private static final int LEAD = 0xC2;

  private final OutputStream terminal;
  private boolean holdsLead;

  public EscapingOutputStream(OutputStream terminal) {
    this.terminal = terminal;
  }

  @Override
  public void write(int one) throws IOException {
    write(new byte[] {(byte) one}, 0, 1);
  }

  @Override
  public synchronized void write(byte[] bytes, int offset, int length) throws IOException {
    ByteArrayOutputStream safe = new ByteArrayOutputStream(length);
    for (int at = offset; at < offset + length; at++) {
      int next = bytes[at] & 0xFF;
      boolean isControl =
          Character.isISOControl(next)
              && (holdsLead || next < 0x80)
              && next != '\n'
              && next != '\t';
      if (holdsLead && !isControl) {
        safe.write(LEAD);
      }
      holdsLead = next == LEAD;
      if (isControl) {
        safe.writeBytes(TextFormat.escapeControls(Character.toString(next)).getBytes(US_ASCII));
      } else if (!holdsLead) {
        safe.write(next);
      }
    }
    safe.writeTo(terminal);
  }

  @Override
  public void flush() throws IOException {
    terminal.flush();
  }
}
