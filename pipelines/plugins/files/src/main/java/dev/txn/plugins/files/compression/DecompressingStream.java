package dev.txn.plugins.files.compression;

import static java.util.Objects.requireNonNullElse;

import com.github.luben.zstd.ZstdInputStream;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.DamagedInput;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.deflate.DeflateParameters;
import org.apache.commons.compress.compressors.deflate64.Deflate64CompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.jspecify.annotations.Nullable;
import org.tukaani.xz.MemoryLimitException;
import org.tukaani.xz.XZInputStream;

/**
 * Reads through a library's decoder, reports its failures as {@link DamagedInput}, and enforces the
 * {@link ExpansionLimit}.
 */
final class DecompressingStream extends BlockInputStream {
  private static final int BUFFER_BYTES = 1 << 16;

  /** The strongest preset, {@code xz -9e}, needs half of this. */
  private static final int XZ_MEMORY_KIB = 130 << 10;

  private final String name;
  private final InputCompression compression;
  private final CountedStream packed;
  private final ExpansionLimit limit;
  private @Nullable InputStream decoder;
  private long unpackedBytes;

  /** Reads whole blocks, so that the count does not depend on how a network delivers the bytes. */
  private static final class CountedStream extends BlockInputStream {
    private final InputStream in;
    private long bytes;

    CountedStream(InputStream in) {
      this.in = in;
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count = in.readNBytes(buffer, offset, length);
      bytes += count;
      return count == 0 && length > 0 ? -1 : count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }
  }

  private DecompressingStream(
      String name, InputCompression compression, InputStream raw, ExpansionLimit limit) {
    this.name = name;
    this.compression = compression;
    this.packed = new CountedStream(raw);
    this.limit = limit;
  }

  // The return type keeps the JVM from loading this class, and the decoders, for plain input.
  static InputStream open(
      String name, InputCompression compression, InputStream raw, ExpansionLimit limit) {
    return new DecompressingStream(name, compression, raw, limit);
  }

  @Override
  public int read(byte[] buffer, int offset, int length) {
    int count;
    try {
      if (decoder == null) {
        decoder = openDecoder();
      }
      count = decoder.read(buffer, offset, length);
    } catch (IOException e) {
      throw describe(e);
    }
    unpackedBytes += Math.max(count, 0);
    limit.check(name, packed.bytes, unpackedBytes);
    return count;
  }

  @Override
  public void close() throws IOException {
    requireNonNullElse(decoder, packed).close();
  }

  private InputStream openDecoder() throws IOException {
    InputStream in = new BufferedInputStream(packed, BUFFER_BYTES);
    return switch (compression) {
      case NONE -> in;
      // The JDK's GZIPInputStream ends quietly at a second member that is cut short.
      case GZIP ->
          GzipCompressorInputStream.builder()
              .setInputStream(in)
              .setDecompressConcatenated(true)
              .get();
      case ZSTD -> new ZstdInputStream(in);
      case BZIP2 -> new BZip2CompressorInputStream(in, true);
      case XZ -> new XZInputStream(in, XZ_MEMORY_KIB);
      case DEFLATE -> {
        DeflateParameters parameters = new DeflateParameters();
        parameters.setWithZlibHeader(false);
        yield new DeflateCompressorInputStream(in, parameters);
      }
      case DEFLATE64 -> new Deflate64CompressorInputStream(in);
    };
  }

  private DamagedInput describe(IOException e) {
    if (e instanceof MemoryLimitException) {
      return new DamagedInput(
          name,
          "needs more than " + new ByteSize(XZ_MEMORY_KIB * 1024L) + " of memory to unpack",
          "compress it again with a preset, such as xz -9",
          e);
    }
    boolean isDeflated =
        compression == InputCompression.DEFLATE || compression == InputCompression.DEFLATE64;
    return new DamagedInput(name, isDeflated ? "is damaged" : InputCompression.DEFECT, e);
  }
}
