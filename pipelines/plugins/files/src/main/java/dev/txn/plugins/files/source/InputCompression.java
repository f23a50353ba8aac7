package dev.txn.plugins.files.source;

import com.github.luben.zstd.ZstdInputStream;
import dev.txn.api.io.BlockInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;

/** The compression of an input, which is detected from its first bytes. */
public enum InputCompression {
  NONE,
  GZIP,
  ZSTD;

  static final int MAGIC_BYTES = 4;

  private static final int BUFFER_BYTES = 1 << 16;
  private static final Pattern COMPRESSED_NAME =
      Pattern.compile("(?is).*\\.(gz|zst|bz2|xz|zip|lz4|7z)");

  public static boolean hasCompressedName(String name) {
    return COMPRESSED_NAME.matcher(name).matches();
  }

  static InputCompression detect(String name, String fileName, byte[] firstBytes) {
    String first = HexFormat.of().formatHex(firstBytes);
    if (first.startsWith("1f8b")) {
      return GZIP;
    } else if (first.matches("28b52ffd|5.2a4d18")) {
      // A zstd file may begin with a skippable frame.
      return ZSTD;
    } else if (!first.isEmpty() && hasCompressedName(fileName)) {
      throw new FileContent.Damaged(name, null);
    }
    return NONE;
  }

  InputStream open(String name, InputStream raw) {
    if (this == NONE) {
      return raw;
    }
    InputStream in;
    try {
      // The JDK's GZIPInputStream ends quietly at a second member that is cut short.
      in =
          this == ZSTD
              ? new ZstdInputStream(raw)
              : GzipCompressorInputStream.builder()
                  .setInputStream(new BufferedInputStream(raw, BUFFER_BYTES))
                  .setDecompressConcatenated(true)
                  .get();
    } catch (IOException e) {
      throw new FileContent.Damaged(name, e);
    }
    return new BlockInputStream() {
      @Override
      public int read(byte[] buffer, int offset, int length) {
        try {
          return in.read(buffer, offset, length);
        } catch (IOException e) {
          throw new FileContent.Damaged(name, e);
        }
      }

      @Override
      public void close() throws IOException {
        in.close();
      }
    };
  }
}
