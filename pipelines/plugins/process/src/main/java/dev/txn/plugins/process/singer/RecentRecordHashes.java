package dev.txn.plugins.process.singer;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Holds the hashes of the tap's last records, by which the next transaction recognises repeats. It
 * is stored as the cursor's note, so its encoding is a disk format.
 *
 * @param records the hashes of the last records, oldest first
 * @param uncovered how many of these records came after the last new STATE
 * @param version the hash of the records' table version, or {@link #NONE}
 * @param isWholeVersion whether {@code records} holds every record of that version
 */
record RecentRecordHashes(
    List<Hashes> records, int uncovered, long version, boolean isWholeVersion) {
  static final long NONE = 0;

  /**
   * The prefix of the current format, which cannot occur in Base64. A note without the prefix holds
   * only the content hashes of records that may come again.
   */
  private static final String FORMAT_2 = "2:";

  /** The hashes of a record's key, which may be {@link #NONE}, and of the whole record. */
  record Hashes(long key, long content) {
    static Hashes of(byte[] record, List<String> keyNames) {
      return new Hashes(keyHash(record, keyNames), hash(record));
    }
  }

  static long hash(byte[] bytes) {
    UUID digest = UUID.nameUUIDFromBytes(bytes);
    return digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
  }

  static RecentRecordHashes decode(String text) {
    List<Hashes> records = new ArrayList<>();
    if (!text.startsWith(FORMAT_2)) {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(text));
      while (bytes.hasRemaining()) {
        records.add(new Hashes(NONE, bytes.getLong()));
      }
      return new RecentRecordHashes(records, records.size(), NONE, false);
    }
    ByteBuffer bytes =
        ByteBuffer.wrap(Base64.getDecoder().decode(text.substring(FORMAT_2.length())));
    int uncovered = bytes.getInt();
    long version = bytes.getLong();
    boolean isWholeVersion = bytes.get() != 0;
    while (bytes.hasRemaining()) {
      records.add(new Hashes(bytes.getLong(), bytes.getLong()));
    }
    return new RecentRecordHashes(records, uncovered, version, isWholeVersion);
  }

  /** Encodes the note as text; returns null if it has neither records nor a version. */
  @Nullable String encode() {
    if (records.isEmpty() && version == NONE) {
      return null;
    }
    ByteBuffer bytes =
        ByteBuffer.allocate(Integer.BYTES + Long.BYTES + 1 + records.size() * 2 * Long.BYTES);
    bytes.putInt(uncovered).putLong(version).put((byte) (isWholeVersion ? 1 : 0));
    records.forEach(record -> bytes.putLong(record.key()).putLong(record.content()));
    return FORMAT_2 + Base64.getEncoder().encodeToString(bytes.array());
  }

  private static long keyHash(byte[] record, List<String> names) {
    if (names.isEmpty() || record[0] != '{') {
      return NONE;
    }
    TapMessage fields = new TapMessage(record);
    ByteArrayOutputStream key = new ByteArrayOutputStream();
    for (String name : names) {
      key.writeBytes(fields.json(name));
      key.write(',');
    }
    // Records that lack their key must not pass for versions of one another.
    return hash(names.stream().allMatch(fields::has) ? key.toByteArray() : record);
  }
}
