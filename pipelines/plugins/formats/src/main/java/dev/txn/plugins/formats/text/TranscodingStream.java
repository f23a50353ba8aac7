package dev.txn.plugins.formats.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.io.Bytes;
import dev.txn.api.rows.Utf8;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.Charset;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;

/** Converts a stream from another encoding to UTF-8, block by block. */
abstract class TranscodingStream extends InputStream {
  private static final int BLOCK_BYTES = 1 << 16;

  /** Never valid in UTF-8. */
  private static final int UNDECODABLE = 0xFF;

  private final InputStream in;
  private final CharsetDecoder decoder;
  private final ByteBuffer raw = ByteBuffer.allocate(BLOCK_BYTES);
  private final CharBuffer chars = CharBuffer.allocate(2 * BLOCK_BYTES);
  final ByteArrayOutputStream converted = new ByteArrayOutputStream();
  private ByteBuffer ready = ByteBuffer.allocate(0);
  private final int maxUndecodableBytes;
  private long bytesRead;
  private boolean ended;

  private TranscodingStream(InputStream in, Charset charset) {
    this.in = in;
    this.decoder = charset.newDecoder();
    // The JDK counts the unit after a lone surrogate as bad too, though it may be a line feed.
    this.maxUndecodableBytes =
        charset.name().contains("UTF-16") ? Character.BYTES : Integer.MAX_VALUE;
  }

  /** Decodes everything. */
  static final class Whole extends TranscodingStream {
    Whole(InputStream in, Charset charset) {
      super(in, charset);
    }

    @Override
    void convert(ByteBuffer block, boolean isLast) {
      decode(block, isLast);
    }
  }

  /** Decodes an input that still grows, and so leaves out a last character that is incomplete. */
  static final class Growing extends TranscodingStream {
    Growing(InputStream in, Charset charset) {
      super(in, charset);
    }

    @Override
    void convert(ByteBuffer block, boolean isLast) {
      decode(block, false);
    }
  }

  /** Decodes only the lines that are not valid UTF-8, from a single-byte encoding. */
  static final class WhereNeeded extends TranscodingStream {
    WhereNeeded(InputStream in, Charset charset) {
      super(in, charset);
    }

    @Override
    @SuppressWarnings("ByteBufferBackingArray") // The block is allocated above, with no offset.
    void convert(ByteBuffer block, boolean isLast) {
      byte[] bytes = block.array();
      while (block.hasRemaining()) {
        int from = block.position();
        int to = Math.min(Bytes.find((byte) '\n', bytes, from, block.limit()) + 1, block.limit());
        if (bytes[to - 1] != '\n' && !isLast) {
          if (from > 0) {
            return;
          }
          // A line that is longer than a block is checked in pieces, which end between characters.
          do {
            to--;
          } while (to > BLOCK_BYTES - 4 && (bytes[to] & 0xC0) == 0x80);
        }
        if (Utf8.firstInvalid(bytes, from, to) < 0) {
          converted.write(bytes, from, to - from);
        } else {
          decode(ByteBuffer.wrap(bytes, from, to - from), false);
        }
        block.position(to);
      }
    }
  }

  /**
   * Converts from the block's position into {@link #converted}. Bytes that are left unread come
   * again with the next block.
   */
  abstract void convert(ByteBuffer block, boolean isLast);

  final void decode(ByteBuffer bytes, boolean isLast) {
    CoderResult result;
    do {
      result = decoder.decode(bytes, chars.clear(), isLast);
      converted.writeBytes(chars.flip().toString().getBytes(UTF_8));
      if (result.isError()) {
        converted.write(UNDECODABLE);
        bytes.position(bytes.position() + Math.min(result.length(), maxUndecodableBytes));
      }
    } while (!result.isUnderflow());
  }

  /** How many bytes of the input have been read. */
  final long bytesRead() {
    return bytesRead;
  }

  /** Whether the input was read to its end, and its last bytes were left unconverted. */
  final boolean endsInsideCharacter() {
    return ended && raw.position() > 0;
  }

  @Override
  public int read() throws IOException {
    return refill() ? ready.get() & 0xFF : -1;
  }

  @Override
  public int read(byte[] buffer, int offset, int length) throws IOException {
    if (!refill()) {
      return -1;
    }
    int count = Math.min(length, ready.remaining());
    ready.get(buffer, offset, count);
    return count;
  }

  private boolean refill() throws IOException {
    while (!ready.hasRemaining() && !ended) {
      int count = in.readNBytes(raw.array(), raw.position(), raw.remaining());
      bytesRead += count;
      raw.position(raw.position() + count);
      ended = raw.hasRemaining();
      converted.reset();
      convert(raw.flip(), ended);
      raw.compact();
      ready = ByteBuffer.wrap(converted.toByteArray());
    }
    return ready.hasRemaining();
  }
}
