package dev.txn.plugins.files.source;

import dev.txn.api.source.ByteInput;
import dev.txn.api.source.DamagedInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.regex.Pattern;

/**
 * Reads the content of a whole file or object, which is decompressed if it is gzip or zstd.
 *
 * @param stored the bytes as they are stored. Its stream's failures must be unchecked, so that they
 *     cannot be mistaken for errors of decompression
 * @param takesWorkbooks whether a workbook passes unchanged, or is refused
 */
public record DecompressedInput(ByteInput stored, boolean takesWorkbooks) implements ByteInput {
  private static final Pattern WORKBOOK_NAME = Pattern.compile("(?is).*\\.xls[xm]");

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
      InputCompression compression = InputCompression.detect(name(), name(), first);
      if (compression == InputCompression.NONE
          && first.length > 0
          && !takesWorkbooks
          && WORKBOOK_NAME.matcher(name()).matches()) {
        throw new DamagedInput(
            name(), "is an Excel workbook, which needs \"type: xlsx\" in the emitter", null);
      }
      return compression.open(name(), in);
    } catch (IOException | RuntimeException e) {
      in.close();
      throw e;
    }
  }
}
