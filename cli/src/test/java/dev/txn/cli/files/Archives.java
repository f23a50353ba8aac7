package dev.txn.cli.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;
import java.util.zip.ZipEntry;
import org.apache.commons.compress.archivers.zip.Zip64Mode;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipArchiveOutputStream;
import org.apache.commons.compress.compressors.CompressorStreamFactory;
import org.apache.commons.compress.utils.SeekableInMemoryByteChannel;

/** Makes zips and compressed files for tests. */
public final class Archives {
  private Archives() {}

  /** Takes a name and then its content, as text or bytes, for each member. */
  public static byte[] zip(Object... members) throws IOException {
    return zipWith(ZipEntry.DEFLATED, Zip64Mode.AsNeeded, members);
  }

  public static byte[] zipWith(int method, Zip64Mode mode, Object... members) throws IOException {
    SeekableInMemoryByteChannel bytes = new SeekableInMemoryByteChannel();
    try (ZipArchiveOutputStream out = new ZipArchiveOutputStream(bytes)) {
      out.setMethod(method);
      out.setUseZip64(mode);
      for (int i = 0; i < members.length; i += 2) {
        out.putArchiveEntry(new ZipArchiveEntry((String) members[i]));
        out.write(
            members[i + 1] instanceof String text ? text.getBytes(UTF_8) : (byte[]) members[i + 1]);
        out.closeArchiveEntry();
      }
      out.finish();
      return Arrays.copyOf(bytes.array(), (int) bytes.size());
    }
  }

  /** {@code method} is gz, deflate, zstd, bzip2 or xz. */
  public static byte[] compress(String method, String text) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out =
        new CompressorStreamFactory().createCompressorOutputStream(method, packed)) {
      out.write(text.getBytes(UTF_8));
    }
    return packed.toByteArray();
  }
}
