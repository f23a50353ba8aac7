package dev.txn.engine.model;

import dev.txn.api.output.Compression;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.RowFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Describes a file in an attempt's folder, with a checksum that detects damage after a restart. */
public record StagedFile(
    String name,
    Encoding encoding,
    Compression compression,
    String partition,
    long bytes,
    long crc32c) {
  /** Reads the file, and records its current size and checksum. */
  public static StagedFile of(RowFile file) throws IOException {
    try (CheckedInputStream in =
        new CheckedInputStream(Files.newInputStream(file.path()), new CRC32C())) {
      long bytes = 0;
      byte[] buffer = new byte[1 << 16];
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        bytes += count;
      }
      return new StagedFile(
          String.valueOf(file.path().getFileName()),
          file.encoding(),
          file.compression(),
          file.partition(),
          bytes,
          in.getChecksum().getValue());
    }
  }

  public RowFile toRowFile(Path folder) {
    return new RowFile(folder.resolve(name), encoding, compression, partition);
  }

  public boolean isIntactIn(Path folder) throws IOException {
    return Files.exists(toRowFile(folder).path()) && equals(of(toRowFile(folder)));
  }
}
