package dev.txn.plugins.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * The texts that a workbook's cells refer to by number. POI's tables of them, and fastexcel's, hold
 * them all in memory.
 */
final class SharedStrings implements Closeable {
  private static final int ENTRY_BYTES = Long.BYTES + Integer.BYTES;

  private final SpillBuffer texts = new SpillBuffer();

  /** For each text, its offset and its length. */
  private final SpillBuffer index = new SpillBuffer();

  void load(XmlPart part) throws IOException {
    while (part.nextChild(1, "si")) {
      byte[] text = part.richText().getBytes(UTF_8);
      index.append(
          ByteBuffer.allocate(ENTRY_BYTES).putLong(texts.size()).putInt(text.length).array());
      texts.append(text);
    }
    part.finish();
  }

  /** The text with this number, or null if there is none. */
  @Nullable String get(int number) throws IOException {
    if (number >= index.size() / ENTRY_BYTES) {
      return null;
    }
    ByteBuffer entry = ByteBuffer.wrap(index.read((long) number * ENTRY_BYTES, ENTRY_BYTES));
    return new String(texts.read(entry.getLong(), entry.getInt()), UTF_8);
  }

  @Override
  public void close() throws IOException {
    try (texts) {
      index.close();
    }
  }
}
