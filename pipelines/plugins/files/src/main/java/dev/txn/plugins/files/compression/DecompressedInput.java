package dev.txn.plugins.files.compression;

import dev.txn.api.source.ByteInput;
import dev.txn.api.source.DamagedInput;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/**
 * Reads the content of a whole file, object or member of a zip, and decompresses it if it is
 * compressed.
 *
 * @param stored the bytes as they are stored. Its stream's failures must be unchecked, so that they
 *     cannot be mistaken for errors of decompression
 * @param takesWorkbooks whether a workbook passes unchanged, or is refused
 */
public record DecompressedInput(ByteInput stored, ExpansionLimit limit, boolean takesWorkbooks)
    implements ByteInput {
  private static final Pattern WORKBOOK_NAME = Pattern.compile("(?is).*\\.xls[xm]");

  public static boolean hasZipName(String name) {
    return name.toLowerCase(Locale.ROOT).endsWith(".zip");
  }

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
      if (first.length > 0 && InputCompression.of(first) == InputCompression.NONE) {
        refuseArchive(first);
      }
      return InputCompression.detect(name(), name(), first).open(name(), in, limit);
    } catch (IOException | RuntimeException e) {
      in.close();
      throw e;
    }
  }

  private void refuseArchive(byte[] first) {
    if (hasZipName(name())) {
      // A zip that is a file of its own never gets here, since its members are read instead.
      throw new DamagedInput(name(), "is a zip inside a zip", "unpack the outer zip", null);
    } else if (!takesWorkbooks && WORKBOOK_NAME.matcher(name()).matches()) {
      throw new DamagedInput(
          name(), "is an Excel workbook", "read it with \"type: xlsx\" in the emitter", null);
    } else if (!takesWorkbooks && HexFormat.of().formatHex(first).startsWith("504b0304")) {
      throw new DamagedInput(
          name(),
          "is a zip or a workbook under another name",
          "give a zip a name that ends in .zip, or read a workbook with \"type: xlsx\" in the"
              + " emitter",
          null);
    }
  }
}
