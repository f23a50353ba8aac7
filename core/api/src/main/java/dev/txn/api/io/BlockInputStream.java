package dev.txn.api.io;

import java.io.IOException;
import java.io.InputStream;

/** A stream that only has to read arrays. Single bytes and skips go through that one method. */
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
