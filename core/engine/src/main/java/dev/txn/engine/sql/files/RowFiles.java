package dev.txn.engine.sql.files;

import com.github.luben.zstd.ZstdInputStream;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.zip.GZIPInputStream;

/** Opens files of rows, and decompresses them. */
final class RowFiles {
  private RowFiles() {}

  static InputStream open(RowFile file) throws IOException {
    InputStream packed = Files.newInputStream(file.path());
    try {
      return switch (file.compression()) {
        case GZIP -> new GZIPInputStream(packed, 1 << 16);
        case ZSTD -> new ZstdInputStream(packed);
        case NONE, SNAPPY -> packed;
      };
    } catch (IOException e) {
      packed.close();
      throw e;
    }
  }
}
