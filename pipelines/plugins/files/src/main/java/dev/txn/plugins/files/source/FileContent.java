package dev.txn.plugins.files.source;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.compression.InputCompression;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Reads the decompressed bytes of a file, which stays open even if it is renamed or deleted. The
 * compression is detected from the first bytes.
 */
public final class FileContent implements Closeable {
  private static final int BUFFER_BYTES = 1 << 16;

  private final String name;
  private final FileChannel channel;
  private final InputCompression compression;
  private final ExpansionLimit limit;

  public FileContent(String name, Path file, ExpansionLimit limit) throws IOException {
    this.limit = limit;
    this.name = name;
    this.channel = FileChannel.open(file);
    try {
      compression =
          InputCompression.detect(
              name,
              String.valueOf(file.getFileName()),
              openRaw(name, channel, 0).readNBytes(InputCompression.MAGIC_BYTES));
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  public boolean isCompressed() {
    return compression != InputCompression.NONE;
  }

  /**
   * The bytes from one offset up to another, or up to the end if that comes first. The stream
   * supports {@link InputStream#mark}, without holding any bytes.
   */
  public InputStream read(long from, long to) {
    return new Range(from, to);
  }

  /** The first bytes, for {@link Fingerprint#matchesHead}. */
  public byte[] head() throws IOException {
    return readBytes(0, Fingerprint.HEAD_BYTES);
  }

  /** The fingerprint of the first {@code at} bytes; empty if there are fewer. */
  public Optional<Fingerprint> fingerprint(long at) throws IOException {
    long from = Math.max(0, at - Fingerprint.TAIL_BYTES);
    byte[] tail = readBytes(from, at);
    return tail.length < at - from
        ? Optional.empty()
        : Optional.of(
            new Fingerprint(
                at,
                Fingerprint.digest(readBytes(0, Math.min(at, Fingerprint.HEAD_BYTES))),
                Fingerprint.digest(tail)));
  }

  public boolean startsWith(Fingerprint known) throws IOException {
    return known.matchesHead(head()) && fingerprint(known.at()).equals(Optional.of(known));
  }

  /** The number of bytes after decompression. */
  public long length() throws IOException {
    if (!isCompressed()) {
      return channel.size();
    }
    try (InputStream in = read(0, Long.MAX_VALUE)) {
      return in.transferTo(OutputStream.nullOutputStream());
    }
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  public byte[] readBytes(long from, long to) throws IOException {
    try (InputStream in = read(from, to)) {
      return in.readAllBytes();
    }
  }

  /**
   * Opens the bytes as they are stored. The stream's failures are unchecked, so that they cannot be
   * mistaken for errors of decompression.
   */
  static InputStream openRaw(String name, FileChannel channel, long from) {
    return new BlockInputStream() {
      private long position = from;

      @Override
      public int read(byte[] buffer, int offset, int length) {
        try {
          int count = channel.read(ByteBuffer.wrap(buffer, offset, length), position);
          position += Math.max(count, 0);
          return count;
        } catch (IOException e) {
          throw TxnException.of(Fault.PASSING, "cannot read " + name, e);
        }
      }
    };
  }

  private final class Range extends BlockInputStream {
    private final long to;
    private InputStream in = InputStream.nullInputStream();
    private boolean isOpen;
    private long position;
    private long mark;

    Range(long from, long to) {
      this.to = to;
      this.position = from;
      this.mark = from;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      if (position >= to) {
        return -1;
      } else if (!isOpen) {
        open();
      }
      int count = in.read(buffer, offset, (int) Math.min(length, to - position));
      position += Math.max(count, 0);
      return count;
    }

    @Override
    public boolean markSupported() {
      return true;
    }

    @Override
    public void mark(int readLimit) {
      mark = position;
    }

    @Override
    public void reset() throws IOException {
      close();
      position = mark;
      isOpen = false;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }

    private void open() throws IOException {
      in = compression.open(name, openRaw(name, channel, isCompressed() ? 0 : position), limit);
      isOpen = true;
      byte[] skipped = new byte[isCompressed() ? BUFFER_BYTES : 0];
      for (long left = isCompressed() ? position : 0; left > 0; ) {
        int count = in.read(skipped, 0, (int) Math.min(left, BUFFER_BYTES));
        left = count < 0 ? 0 : left - count;
      }
    }
  }
}
