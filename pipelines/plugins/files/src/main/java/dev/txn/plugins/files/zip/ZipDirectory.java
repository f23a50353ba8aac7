package dev.txn.plugins.files.zip;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.source.StoredInput;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Reads the central directory of a zip, as PKWARE's APPNOTE describes it.
 *
 * <p>The JDK reads only local files. Commons Compress ends its list quietly at a damaged entry, and
 * takes a zip inside a truncated zip for the whole archive. Here, each count and offset must agree.
 */
final class ZipDirectory {
  private static final int MAX_ENTRIES = 100_000;
  private static final int MAX_BYTES = 32 << 20;
  private static final int MAX_NAME_BYTES = 4096;
  private static final int ENTRY_SIGNATURE = 0x02014b50;
  private static final int ENTRY_BYTES = 46;
  private static final int END_SIGNATURE = 0x06054b50;
  private static final int END_BYTES = 22;
  private static final int MAX_COMMENT_BYTES = 0xFFFF;
  private static final int LOCATOR_SIGNATURE = 0x07064b50;
  private static final int LOCATOR_BYTES = 20;
  private static final int END64_SIGNATURE = 0x06064b50;
  private static final int END64_BYTES = 56;
  private static final int ZIP64_FIELD = 1;

  /** A size or an offset with this value stands in the entry's zip64 field. */
  private static final long IN_ZIP64_FIELD = 0xFFFFFFFFL;

  private final String name;
  private final StoredInput.Version zip;

  /**
   * A file, folder or link in a zip.
   *
   * @param unixMode the type and permissions, or 0 if the zip has none
   * @param offset where the entry's local header starts
   */
  record Entry(
      String path,
      boolean isEncrypted,
      int method,
      int unixMode,
      long crc,
      long packedBytes,
      long bytes,
      long offset) {}

  /** What the end of a zip says of its directory. {@code end} is where that record was found. */
  private record Location(long disk, long entries, long bytes, long start, long end) {}

  /** The entries in the order of their bytes, and the offset at which the last one ends. */
  record Listing(List<Entry> entries, long end) {}

  private ZipDirectory(String name, StoredInput.Version zip) {
    this.name = name;
    this.zip = zip;
  }

  static Listing read(String name, StoredInput.Version zip) throws IOException {
    return new ZipDirectory(name, zip).read();
  }

  private Listing read() throws IOException {
    Location location = locate();
    if (location.disk() != 0) {
      throw new DamagedInput(
          name, "is one part of a split zip", "join the parts into one zip", null);
    }
    require(
        location.start() >= 0
            && location.bytes() >= 0
            && location.start() + location.bytes() == location.end());
    if (location.entries() > MAX_ENTRIES || location.bytes() > MAX_BYTES) {
      throw new DamagedInput(
          name,
          "has more than "
              + MAX_ENTRIES
              + " members, or more than "
              + new ByteSize(MAX_BYTES)
              + " of names",
          "unpack it, or make several zips of it",
          null);
    }
    List<Entry> entries = new ArrayList<>();
    try (InputStream in =
        new BufferedInputStream(zip.ranges().open(location.start(), location.end()))) {
      while (entries.size() < location.entries()) {
        entries.add(readEntry(in));
      }
      require(in.read() < 0);
    }
    entries.sort(Comparator.comparingLong(Entry::offset));
    // Members that share their bytes could make a small zip unpack to any size.
    long end = location.start();
    for (int i = entries.size() - 1; i >= 0; i--) {
      Entry entry = entries.get(i);
      require(entry.offset() < end && entry.packedBytes() < end - entry.offset());
      end = entry.offset();
    }
    return new Listing(entries, location.start());
  }

  private Location locate() throws IOException {
    int length = (int) Math.min(zip.size(), LOCATOR_BYTES + END_BYTES + MAX_COMMENT_BYTES);
    ByteBuffer tail = readAt(zip.size() - length, length);
    int at = length - END_BYTES;
    while (at >= 0
        && (tail.getInt(at) != END_SIGNATURE || at + END_BYTES + tail.getChar(at + 20) > length)) {
      at--;
    }
    require(at >= 0);
    if (at < LOCATOR_BYTES || tail.getInt(at - LOCATOR_BYTES) != LOCATOR_SIGNATURE) {
      return new Location(
          tail.getChar(at + 4),
          tail.getChar(at + 10),
          unsigned(tail, at + 12),
          unsigned(tail, at + 16),
          zip.size() - length + at);
    }
    long offset = tail.getLong(at - LOCATOR_BYTES + 8);
    ByteBuffer end = readAt(offset, END64_BYTES);
    require(end.getInt(0) == END64_SIGNATURE);
    return new Location(end.getInt(16), end.getLong(32), end.getLong(40), end.getLong(48), offset);
  }

  private Entry readEntry(InputStream in) throws IOException {
    ByteBuffer header = take(in, ENTRY_BYTES);
    require(header.getInt(0) == ENTRY_SIGNATURE && header.getChar(28) <= MAX_NAME_BYTES);
    String path = UTF_8.decode(take(in, header.getChar(28))).toString();
    ByteBuffer zip64 = findZip64Field(take(in, header.getChar(30)));
    take(in, header.getChar(32));
    // The field holds its values in this order.
    long bytes = widen(unsigned(header, 24), zip64);
    long packedBytes = widen(unsigned(header, 20), zip64);
    long offset = widen(unsigned(header, 42), zip64);
    return new Entry(
        path,
        (header.getChar(8) & 1) != 0,
        header.getChar(10),
        header.getChar(40),
        unsigned(header, 16),
        packedBytes,
        bytes,
        offset);
  }

  private static ByteBuffer findZip64Field(ByteBuffer fields) {
    while (fields.remaining() >= 2 * Character.BYTES) {
      int id = fields.getChar();
      int length = fields.getChar();
      int end = Math.min(fields.limit(), fields.position() + length);
      if (id == ZIP64_FIELD) {
        return fields.limit(end);
      }
      fields.position(end);
    }
    return ByteBuffer.allocate(0);
  }

  private long widen(long value, ByteBuffer zip64) {
    long wide =
        value == IN_ZIP64_FIELD && zip64.remaining() >= Long.BYTES ? zip64.getLong() : value;
    require(wide >= 0);
    return wide;
  }

  private ByteBuffer readAt(long offset, int length) throws IOException {
    require(offset >= 0 && offset <= zip.size() - length);
    try (InputStream in = zip.ranges().open(offset, offset + length)) {
      return take(in, length);
    }
  }

  private ByteBuffer take(InputStream in, int length) throws IOException {
    byte[] bytes = in.readNBytes(length);
    require(bytes.length == length);
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  private static long unsigned(ByteBuffer bytes, int at) {
    return Integer.toUnsignedLong(bytes.getInt(at));
  }

  private void require(boolean isValid) {
    if (!isValid) {
      throw new DamagedInput(name, "is cut short, or is not a valid zip", null);
    }
  }
}
