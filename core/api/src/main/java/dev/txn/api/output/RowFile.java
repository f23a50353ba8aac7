package dev.txn.api.output;

import java.nio.file.Path;

/**
 * A local file of rows.
 *
 * @param compression of the file as a whole. It is {@code NONE} for Parquet, which compresses its
 *     own pages
 * @param partition a relative path such as {@code day=2026-01-31/kind=a%2Fb}, which is safe to
 *     create; or empty
 */
public record RowFile(Path path, Encoding encoding, Compression compression, String partition) {
  /** An uncompressed file that belongs to no partition. */
  public RowFile(Path path, Encoding encoding) {
    this(path, encoding, Compression.NONE, "");
  }

  /** The file name extension, such as {@code csv.gz}. */
  public String extension() {
    return encoding.extension()
        + switch (compression) {
          case GZIP -> ".gz";
          case ZSTD -> ".zst";
          case NONE, SNAPPY -> "";
        };
  }
}
