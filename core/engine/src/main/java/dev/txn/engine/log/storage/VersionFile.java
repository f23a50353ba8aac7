package dev.txn.engine.log.storage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;

/**
 * Reads and encodes the file that marks a folder as a state. The file holds the format version, and
 * the last sequence number that RocksDB has synced. RocksDB cannot detect a write-ahead log that
 * was cut at a record boundary, but the database is then behind this number.
 *
 * <p>The file is one line of fixed length, overwritten in place: {@code txn-state VERSION SEQUENCE
 * CRC}.
 */
record VersionFile(int version, long sequence) {
  /**
   * Format 1 data is valid in format 2 as it is. Format 2 adds data that an older txn would drop or
   * misread.
   */
  static final int FORMAT_VERSION = 2;

  private static final Pattern VERSION = Pattern.compile("txn-state (\\d{1,9}) ");
  private static final Pattern SEQUENCE = Pattern.compile("txn-state (\\d{1,9}) (\\d{18}) ");
  private static final int MAX_LENGTH = 256;

  static ByteBuffer encode(long sequence) {
    return ByteBuffer.wrap(line(FORMAT_VERSION, sequence).getBytes(US_ASCII));
  }

  /** Reads the file, and refuses a format that is newer than this program. */
  static VersionFile read(DatabaseFiles folder) throws IOException {
    String text;
    try (InputStream in = Files.newInputStream(folder.versionFile())) {
      text = new String(in.readNBytes(MAX_LENGTH), ISO_8859_1);
    } catch (NoSuchFileException e) {
      throw folder.damaged("its file " + folder.versionFile().getFileName() + " is missing", e);
    }
    Matcher version = VERSION.matcher(text);
    if (version.lookingAt() && Integer.parseInt(version.group(1)) > FORMAT_VERSION) {
      throw new TxnException(
          ErrorCode.STATE_TOO_NEW,
          "the state in "
              + folder
              + " has format "
              + version.group(1)
              + ", and this txn reads formats up to "
              + FORMAT_VERSION,
          "a newer txn wrote it; upgrade txn. Nothing was changed");
    }
    Matcher sequence = SEQUENCE.matcher(text);
    if (!sequence.lookingAt()
        || !text.equals(
            line(Integer.parseInt(sequence.group(1)), Long.parseLong(sequence.group(2))))) {
      throw folder.damaged(
          "its file " + folder.versionFile().getFileName() + " fails its checksum", null);
    }
    return new VersionFile(Integer.parseInt(sequence.group(1)), Long.parseLong(sequence.group(2)));
  }

  private static String line(int version, long sequence) {
    String digits = Long.toString(sequence);
    String content = "txn-state " + version + " " + "0".repeat(18 - digits.length()) + digits + " ";
    CRC32C crc = new CRC32C();
    crc.update(content.getBytes(US_ASCII));
    return content + HexFormat.of().toHexDigits((int) crc.getValue()) + "\n";
  }
}
