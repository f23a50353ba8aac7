package dev.txn.api.output;

import java.nio.file.Path;

/**
 * A local file of rows.
 *
 * @param compression of the file as a whole. It is none for Parquet, which packs its own pages
 * @param partition a relative path such as {@code day=2026-01-31/kind=a%2Fb}, which is safe to
 *     create; or empty
 */
public record RowFile(Path path, Encoding encoding, Compression compression, String partition) {
  /** A file that is neither packed nor a partition. */
  public RowFile(Path path, Encoding encoding) {
    this(path, encoding, Compression.NONE, "");
  }

  /** What the name of such a file ends in, such as {@code csv.gz}. */
  public String extension() {
    return encoding.extension()
        + switch (compression) {
          case GZIP -> ".gz";
          case ZSTD -> ".zst";
          case NONE, SNAPPY -> "";
        };
  }
}
