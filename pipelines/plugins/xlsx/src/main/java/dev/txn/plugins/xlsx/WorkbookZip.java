package dev.txn.plugins.xlsx;

import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.BlockInputStream;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.DamagedInput;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.zip.CRC32;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.poi.openxml4j.opc.PackagePart;
import org.apache.poi.openxml4j.opc.ZipPackagePart;
import org.apache.poi.openxml4j.util.ZipFileZipEntrySource;
import org.apache.poi.openxml4j.util.ZipSecureFile;
import org.jspecify.annotations.Nullable;

/**
 * The zip that holds a workbook's parts. It checks their sizes and checksums, and limits how far
 * they unpack. POI's {@code ZipSecureFile} checks no checksums, and needs a named file, which a
 * kill would leave behind.
 */
final class WorkbookZip extends ZipFileZipEntrySource {
  static final String SAVE_AS_XLSX = "open it in a spreadsheet program, and save it as .xlsx";
  static final String SAVE_AS_CSV = "save the sheet as CSV";

  private static final long MAX_FILE_BYTES = 4L << 30;
  private static final int MAX_PARTS = 65_536;
  private static final long FREE_UNPACKED_BYTES = 100 << 20;
  private static final int MAX_EXPANSION = 200;
  private static final byte[] ZIP_START = {'P', 'K', 3, 4};
  private static final byte[] COMPOUND_FILE_START = HexFormat.of().parseHex("d0cf11e0");
  private static final int DIRECTORY_ENTRY_SIGNATURE = 0x504B0102;
  private static final int COMPOUND_ENTRY_BYTES = 128;

  /**
   * The limit for all the parts that POI parses. It needs about eight times their size in memory.
   */
  private static final int MAX_HELD_BYTES = 32 << 20;

  /**
   * POI would parse these as it opens the package. A sheet has a relationship for each link in its
   * rows.
   */
  private static final Pattern UNUSED_PARTS =
      Pattern.compile("docProps/.*|.*/(worksheets|drawings)/_rels/.*", Pattern.CASE_INSENSITIVE);

  static {
    ZipSecureFile.setMaxFileCount(MAX_PARTS);
  }

  private final ZipFile zip;
  private final RowWriter rows;
  private final Set<String> opened = new HashSet<>();
  private long bytesLeftToUnpack;
  private long bytesLeftToHold = MAX_HELD_BYTES;

  private WorkbookZip(ZipFile zip, long fileBytes, RowWriter rows) {
    super(zip);
    this.zip = zip;
    this.rows = rows;
    this.bytesLeftToUnpack = FREE_UNPACKED_BYTES + MAX_EXPANSION * fileBytes;
  }

  /** Copies the input to a temporary file, since a zip's directory lies at its end. */
  static WorkbookZip open(InputStream input, RowWriter rows) throws IOException {
    InputStream in = new BufferedInputStream(input);
    requireZip(in, rows.source());
    FileChannel file = SpillBuffer.openTemporaryFile();
    try {
      copy(in, file, rows.source());
      return new WorkbookZip(readDirectory(file, rows.source()), file.size(), rows);
    } catch (IOException | RuntimeException e) {
      file.close();
      throw e;
    }
  }

  @Override
  public Enumeration<ZipArchiveEntry> getEntries() {
    return Collections.enumeration(
        Collections.list(zip.getEntries()).stream()
            .filter(entry -> !UNUSED_PARTS.matcher(entry.getName()).matches())
            .toList());
  }

  /** Gives POI a part. It is read whole first, so that damage is not taken for bad XML. */
  @Override
  public InputStream getInputStream(ZipArchiveEntry entry) throws IOException {
    try (InputStream in = unpack(entry)) {
      bytesLeftToHold -= entry.getSize();
      if (bytesLeftToHold < 0) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            rows.source()
                + " has more than "
                + new ByteSize(MAX_HELD_BYTES)
                + " of styles and other XML that describes it",
            SAVE_AS_CSV);
      }
      return new ByteArrayInputStream(in.readAllBytes());
    }
  }

  /** Opens a part of any size, at its root element. */
  XmlPart read(PackagePart part) throws IOException {
    if (!(part instanceof ZipPackagePart packed)) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          rows.source() + " has no cells in its part " + part.getPartName(),
          SAVE_AS_XLSX);
    }
    ZipArchiveEntry entry = packed.getZipArchive();
    return new XmlPart(
        unpack(entry), rows.source() + ": " + entry.getName(), rows.maxRecordBytes());
  }

  private InputStream unpack(ZipArchiveEntry entry) throws IOException {
    if (opened.add(entry.getName())) {
      bytesLeftToUnpack -= Math.min(entry.getSize(), bytesLeftToUnpack + 1);
    }
    if (bytesLeftToUnpack < 0) {
      throw new TxnException(
          ErrorCode.LIMIT_EXCEEDED,
          rows.source() + " unpacks to more than " + MAX_EXPANSION + " times its size",
          "if you trust it, " + SAVE_AS_CSV);
    } else if (!zip.canReadEntryData(entry)
        || (entry.getMethod() != ZipArchiveEntry.DEFLATED
            && entry.getMethod() != ZipArchiveEntry.STORED)) {
      throw new TxnException(
          ErrorCode.MALFORMED_INPUT,
          rows.source() + " is an encrypted zip, or is packed as no workbook is",
          SAVE_AS_XLSX);
    }
    return new CheckedPart(entry);
  }

  private static void requireZip(InputStream in, String source) throws IOException {
    in.mark(ZIP_START.length);
    byte[] start = in.readNBytes(ZIP_START.length);
    in.reset();
    if (Arrays.equals(start, COMPOUND_FILE_START)) {
      throw hasEncryptedPackage(in)
          ? new DamagedInput(source, "is an encrypted workbook", "save it without a password", null)
          : new DamagedInput(
              source, "is in the old format .xls, which txn does not read", SAVE_AS_XLSX, null);
    } else if (!Arrays.equals(start, Arrays.copyOf(ZIP_START, start.length))) {
      throw new DamagedInput(
          source,
          "is not an .xlsx workbook",
          "if it is text, read it as csv in a pipeline of its own; otherwise " + SAVE_AS_XLSX,
          null);
    }
  }

  /**
   * Both .xls and encrypted workbooks are compound files, whose directory entries start with a
   * name.
   */
  private static boolean hasEncryptedPackage(InputStream in) throws IOException {
    byte[] name = "EncryptedPackage".getBytes(UTF_16LE);
    byte[] entry = new byte[COMPOUND_ENTRY_BYTES];
    while (in.readNBytes(entry, 0, entry.length) == entry.length) {
      if (Arrays.equals(name, 0, name.length, entry, 0, name.length)) {
        return true;
      }
    }
    return false;
  }

  /** Counts the directory's entries on the way, since the zip library holds them all in memory. */
  private static void copy(InputStream in, FileChannel file, String source) throws IOException {
    byte[] block = new byte[1 << 16];
    int lastFour = 0;
    int entries = 0;
    for (int count; (count = in.read(block)) >= 0; ) {
      for (int i = 0; i < count; i++) {
        lastFour = (lastFour << Byte.SIZE) | (block[i] & 0xFF);
        entries += lastFour == DIRECTORY_ENTRY_SIGNATURE ? 1 : 0;
      }
      if (entries > MAX_PARTS || file.position() + count > MAX_FILE_BYTES) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            source
                + " is larger than "
                + new ByteSize(MAX_FILE_BYTES)
                + ", or has more than "
                + MAX_PARTS
                + " parts",
            SAVE_AS_CSV);
      }
      for (ByteBuffer bytes = ByteBuffer.wrap(block, 0, count); bytes.hasRemaining(); ) {
        file.write(bytes);
      }
    }
  }

  private static ZipFile readDirectory(FileChannel file, String source) throws IOException {
    try {
      return ZipFile.builder().setSeekableByteChannel(file).setIgnoreLocalFileHeader(true).get();
    } catch (IOException | RuntimeException e) {
      throw damage(
          source, "is cut short or corrupt: it lacks the directory that ends a workbook", e);
    }
  }

  private static DamagedInput damage(String source, String defect, @Nullable Exception cause)
      throws IOException {
    // An interrupt closes the temporary file, and says nothing about the input.
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("reading " + source + " was interrupted");
    }
    return new DamagedInput(source, defect, cause);
  }

  /** A part's bytes, which must have the size and the checksum that the directory gives. */
  private final class CheckedPart extends BlockInputStream {
    private final ZipArchiveEntry entry;
    private final InputStream in;
    private final CRC32 checksum = new CRC32();
    private long size;

    CheckedPart(ZipArchiveEntry entry) throws IOException {
      this.entry = entry;
      try {
        this.in = zip.getInputStream(entry);
      } catch (IOException | RuntimeException e) {
        throw corrupt(e);
      }
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
      int count;
      try {
        count = in.read(buffer, offset, length);
      } catch (IOException | RuntimeException e) {
        throw corrupt(e);
      }
      if (count > 0) {
        checksum.update(buffer, offset, count);
        size += count;
      }
      if (size > entry.getSize() || (count < 0 && checksum.getValue() != entry.getCrc())) {
        throw corrupt(null);
      }
      return count;
    }

    @Override
    public void close() throws IOException {
      in.close();
    }

    private DamagedInput corrupt(@Nullable Exception cause) throws IOException {
      return damage(rows.source(), "is corrupt in its part " + entry.getName(), cause);
    }
  }
}
