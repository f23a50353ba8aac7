package dev.txn.plugins.files.source;

import dev.txn.api.source.ByteInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;

/**
 * Reads the content of a whole file or object, which is decompressed if it is gzip or zstd.
 *
 * @param stored the bytes as they are stored. Its stream's failures must be unchecked, so that they
 *     cannot be mistaken for errors of decompression
 */
public record DecompressedInput(ByteInput stored) implements ByteInput {
  @Override
  public String name() {
    return stored.name();
  }

  @Override
  public InputStream open() throws IOException {
    PushbackInputStream in = new PushbackInputStream(stored.open(), InputCompression.MAGIC_BYTES);
    try {
      byte[] first = in.readNBytes(InputCompression.MAGIC_BYTES);
      in.unread(first);
      return InputCompression.detect(name(), name(), first).open(name(), in);
    } catch (IOException | RuntimeException e) {
      in.close();
      throw e;
    }
  }
}
