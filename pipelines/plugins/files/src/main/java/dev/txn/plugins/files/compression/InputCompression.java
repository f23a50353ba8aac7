package dev.txn.plugins.files.compression;

import dev.txn.api.source.DamagedInput;
import java.io.InputStream;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The compression of an input, which is detected from its first bytes. */
public enum InputCompression {
  NONE,
  GZIP,
  ZSTD,
  BZIP2,
  XZ,
  /** Only a zip's directory names this method and the next, since they have no magic bytes. */
  DEFLATE,
  DEFLATE64;

  public static final int MAGIC_BYTES = 10;
  static final String DEFECT = "is cut short, or is not valid gzip, zstd, bzip2 or xz";
  private static final Pattern COMPRESSED_NAME =
      Pattern.compile("(?is).*\\.(gz|zst|bz2|xz|zip|lz4|7z)");
  // A zstd file may begin with a skippable frame.
  private static final Pattern ZSTD_MAGIC = Pattern.compile("28b52ffd|5.2a4d18");
  // "BZh9" could begin a text, so the mark of the first block, or of the end, must follow.
  private static final Pattern BZIP2_MAGIC =
      Pattern.compile("425a683[1-9](314159265359|177245385090)");

  public static boolean hasCompressedName(String name) {
    return COMPRESSED_NAME.matcher(name).matches();
  }

  public static InputCompression of(byte[] firstBytes) {
    String first = HexFormat.of().formatHex(firstBytes);
    if (first.startsWith("1f8b")) {
      return GZIP;
    } else if (ZSTD_MAGIC.matcher(first).lookingAt()) {
      return ZSTD;
    } else if (BZIP2_MAGIC.matcher(first).lookingAt()) {
      return BZIP2;
    }
    return first.startsWith("fd377a585a00") ? XZ : NONE;
  }

  /**
   * As {@link #of}, but throws if the file's name says that it is compressed, and its bytes do not.
   */
  public static InputCompression detect(String name, String fileName, byte[] firstBytes) {
    InputCompression compression = of(firstBytes);
    if (compression == NONE && firstBytes.length > 0 && hasCompressedName(fileName)) {
      throw new DamagedInput(name, DEFECT, null);
    }
    return compression;
  }

  /**
   * Decompresses a stream. The result throws {@link DamagedInput} if the data is invalid, or
   * exceeds the limit.
   *
   * @param raw its failures must be unchecked, so that they cannot be mistaken for errors of
   *     decompression
   */
  public InputStream open(String name, InputStream raw, ExpansionLimit limit) {
    return this == NONE ? raw : DecompressingStream.open(name, this, raw, limit);
  }
}
