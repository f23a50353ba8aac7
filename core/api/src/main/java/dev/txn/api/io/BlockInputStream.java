package dev.txn.api.io;

import java.io.IOException;
import java.io.InputStream;

/**
 * An input stream whose subclasses implement only the array read. Single bytes and skips go through
 * that method.
 */
public abstract class BlockInputStream extends InputStream {
  /** For subclasses. */
  protected BlockInputStream() {}

  @Override
  public final int read() throws IOException {
    byte[] one = new byte[1];
    return readNBytes(one, 0, 1) == 0 ? -1 : one[0] & 0xFF;
  }

  @Override
  public abstract int read(byte[] buffer, int offset, int length) throws IOException;
}
