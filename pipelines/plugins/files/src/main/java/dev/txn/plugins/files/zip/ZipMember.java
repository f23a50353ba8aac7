package dev.txn.plugins.files.zip;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.io.BlockInputStream;
import dev.txn.api.source.ByteInput;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.compression.InputCompression;
import dev.txn.plugins.files.source.StoredInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Map;
import java.util.zip.CRC32;
import org.apache.commons.io.input.BoundedInputStream;

/**
 * Reads one member of a zip, and checks its size and CRC against the directory.
 *
 * @param end the offset at which the next entry, or the directory, starts
 */
record ZipMember(
    String name, ZipDirectory.Entry entry, long end, StoredInput.Version zip, ExpansionLimit limit)
    implements ByteInput {
  private static final int HEADER_SIGNATURE = 0x04034b50;
  private static final int HEADER_BYTES = 30;
  private static final Map<Integer, InputCompression> METHODS =
      Map.of(
          0,
          InputCompression.NONE,
          8,
          InputCompression.DEFLATE,
          9,
          InputCompression.DEFLATE64,
          12,
          InputCompression.BZIP2,
          93,
          InputCompression.ZSTD,
          95,
          InputCompression.XZ);

  /** Throws if the directory shows already that the member cannot be read. */
  void requireReadable() {
    if (entry.isEncrypted()) {
      throw new DamagedInput(name, "is encrypted", "make the zip again without a password", null);
    } else if (!METHODS.containsKey(entry.method())) {
      throw new DamagedInput(
          name,
          "is compressed with the unsupported method " + entry.method(),
          "make the zip again with Deflate, the usual method",
          null);
    }
    limit.check(name, entry.packedBytes(), entry.bytes());
  }

  @Override
  public InputStream open() throws IOException {
    InputStream raw = zip.ranges().open(entry.offset(), end);
    try {
      skipHeader(raw);
      InputStream packed =
          BoundedInputStream.builder().setInputStream(raw).setMaxCount(entry.packedBytes()).get();
      return new CheckedContent(
          raw, requireNonNull(METHODS.get(entry.method())).open(name, packed, limit));
    } catch (IOException | RuntimeException e) {
      raw.close();
      throw e;
    }
  }

  private void skipHeader(InputStream raw) throws IOException {
    ByteBuffer header =
        ByteBuffer.wrap(raw.readNBytes(HEADER_BYTES)).order(ByteOrder.LITTLE_ENDIAN);
    if (header.limit() < HEADER_BYTES
        || header.getInt(0) != HEADER_SIGNATURE
        || !UTF_8
            .decode(ByteBuffer.wrap(raw.readNBytes(header.getChar(26))))
            .toString()
            .equals(entry.path())) {
      throw new DamagedInput(
          name, "is damaged: its header does not match the zip's directory", null);
    }
    raw.readNBytes(header.getChar(28));
  }

  private final class CheckedContent extends BlockInputStream {
    private final InputStream raw;
    private final InputStream content;
    private final CRC32 crc = new CRC32();
    private long bytes;

    CheckedContent(InputStream raw, InputStream content) {
      this.raw = raw;
      this.content = content;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = content.read(buffer, offset, length);
      if (count > 0) {
        crc.update(buffer, offset, count);
        bytes += count;
      }
      if (bytes > entry.bytes()
          || (count < 0 && (bytes < entry.bytes() || crc.getValue() != entry.crc()))) {
        throw new DamagedInput(name, "is damaged: its size or CRC is wrong", null);
      } else if (count < 0) {
        // A few bytes may follow, and a connection is reused only once its answer has been read.
        raw.transferTo(OutputStream.nullOutputStream());
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      content.close();
    }
  }
}
