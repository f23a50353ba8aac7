package dev.txn.api.io;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** An input stream that produces its bytes on demand, one piece (such as a record) at a time. */
public abstract class PiecewiseInputStream extends BlockInputStream {
  private ByteBuffer piece = ByteBuffer.allocate(0);
  private boolean ended;

  /** For subclasses. */
  protected PiecewiseInputStream() {}

  /** The next piece, which may be empty; or null at the end, after which it is not called again. */
  protected abstract byte @Nullable [] nextPiece() throws IOException;

  @Override
  public final int read(byte[] buffer, int offset, int length) throws IOException {
    int count = 0;
    while (count < length && !ended) {
      if (piece.hasRemaining()) {
        int taken = Math.min(length - count, piece.remaining());
        piece.get(buffer, offset + count, taken);
        count += taken;
      } else {
        byte[] next = nextPiece();
        ended = next == null;
        piece = ByteBuffer.wrap(next == null ? new byte[0] : next);
      }
    }
    return count == 0 && length > 0 ? -1 : count;
  }
}
