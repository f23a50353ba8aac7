package dev.txn.plugins.files.tail;

import static java.util.Objects.requireNonNull;

import dev.txn.api.rows.Framing;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.plugins.files.source.FileContent;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.Fingerprint;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.NoSuchFileException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The bytes of one file that were not yet planned at the time of a scan. Slices are cut from this
 * range as they are needed.
 */
final class UnreadLogRange {
  private final LogFile file;
  private final Fingerprint wholeFingerprint;
  private final Framing framing;
  private final Framing.Growth growth;
  private final long preambleFrom;
  private final long preambleTo;
  private final LongSupplier newId;
  private final List<Fingerprint> copies;
  private @Nullable KnownLog log;
  private long offset;
  private long lines;

  /** The file has moved or been truncated since the scan. */
  static final class Outdated extends IOException {
    private static final long serialVersionUID = 1;
  }

  private UnreadLogRange(
      LogFile file,
      @Nullable KnownLog log,
      Framing framing,
      long start,
      Framing.Growth growth,
      LongSupplier newId,
      List<Fingerprint> copies)
      throws IOException {
    this.file = file;
    this.log = log;
    this.wholeFingerprint = file.wholeFingerprint();
    this.framing = framing;
    this.growth = growth;
    this.newId = newId;
    this.copies = copies;
    this.preambleFrom = start;
    this.preambleTo = start + framing.preamble().bytes();
    boolean isPastPreamble = log != null && log.planned().at() > preambleTo;
    this.offset = isPastPreamble ? requireNonNull(log).planned().at() : preambleTo;
    this.lines = isPastPreamble ? requireNonNull(log).lines() : framing.preamble().lines();
  }

  /** Returns the unread range of a file; empty if not even the file's preamble is complete. */
  static Optional<UnreadLogRange> of(
      LogFile file,
      @Nullable KnownLog log,
      Framing.Growth growth,
      CoordinatorContext context,
      LongSupplier newId,
      List<Fingerprint> copies)
      throws IOException {
    long length = file.length();
    long start = file.read(content -> findStart(content, length, file.found.name(), context));
    Optional<Framing> framing =
        file.read(
            content -> {
              try (InputStream in = content.read(start, length)) {
                return context.framing(file.found.name(), in);
              }
            });
    return framing.isEmpty()
        ? Optional.empty()
        : Optional.of(new UnreadLogRange(file, log, framing.get(), start, growth, newId, copies));
  }

  /**
   * Whether the file's last record would count as complete if the file stayed unchanged for a
   * while.
   */
  boolean completesByWaiting(boolean isRotated) throws IOException {
    if (framing.holdsBackLastRecord() && growth == Framing.Growth.GROWING) {
      return true;
    }
    return isRotated && growth != Framing.Growth.ENDED && !endsWithLineFeed();
  }

  private boolean endsWithLineFeed() throws IOException {
    byte[] lineFeed = framing.lineFeed();
    long end = wholeFingerprint.at();
    return end % lineFeed.length == 0
        && Arrays.equals(
            lineFeed, file.read(content -> content.readBytes(end - lineFeed.length, end)));
  }

  /**
   * Returns a warning if a log has stopped growing and still has whole lines that form no complete
   * record.
   */
  Optional<String> stallWarning() throws IOException {
    boolean stalled =
        offset < wholeFingerprint.at() && growth == Framing.Growth.RESTING && endsWithLineFeed();
    return !stalled
        ? Optional.empty()
        : Optional.of(
            file.found.name()
                + ":"
                + (lines + 1)
                + ": this record is not complete, perhaps because a quote is never closed. It and"
                + " the records after it are read once it is complete, or once the log is rotated");
  }

  long bytesLeft() {
    return Math.max(0, wholeFingerprint.at() - offset);
  }

  /** The log's entry, advanced to the end of the last slice that was cut. */
  KnownLog log() {
    return requireNonNull(log);
  }

  /** Cuts off about {@code goal} bytes. Empty once no complete record is left. */
  Optional<FileSlices.Span> cut(long goal) throws IOException {
    if (offset >= wholeFingerprint.at()) {
      return Optional.empty();
    }
    try {
      return file.read(content -> cut(content, goal));
    } catch (NoSuchFileException | DamagedInput e) {
      throw new Outdated();
    }
  }

  /**
   * The file's stream, which a log keeps when rotation gives it a name that reads as another
   * stream's.
   */
  @Nullable String stream() {
    return log == null ? file.found.stream() : log.streamIn(file.found);
  }

  FileSlices.Slice slice(FileSlices.Span span) {
    return new FileSlices.Slice(
        file.found.name(), file.status().bytes(), file.status().modified(), span, stream());
  }

  private Optional<FileSlices.Span> cut(FileContent content, long goal) throws IOException {
    Framing.Extent records;
    try (InputStream in = content.read(offset, wholeFingerprint.at())) {
      // A compressed file is never split: it can only be read from its start, so splitting would
      // take quadratic time.
      records = framing.measure(in, content.isCompressed() ? Long.MAX_VALUE : goal, growth);
    }
    long to = offset + records.bytes();
    Optional<Fingerprint> end =
        to == wholeFingerprint.at() ? Optional.of(wholeFingerprint) : content.fingerprint(to);
    if (end.isEmpty()
        || !(content.isCompressed()
            ? FileStatus.of(file.found.path()).equals(Optional.of(file.status()))
            : content.startsWith(wholeFingerprint))) {
      throw new Outdated();
    } else if (records.bytes() == 0) {
      return Optional.empty();
    }
    FileSlices.Span span =
        new FileSlices.Span(
            offset, end.get(), preambleFrom, preambleTo, lines - framing.preamble().lines());
    offset = to;
    lines += records.lines();
    String name = file.found.name();
    log =
        new KnownLog(
            log == null ? newId.getAsLong() : log.id(),
            log == null ? name : log.firstName(),
            name,
            file.status(),
            end.get(),
            lines,
            to == wholeFingerprint.at() && growth == Framing.Growth.ENDED
                ? KnownLog.Phase.FINISHED
                : KnownLog.Phase.OPEN,
            log == null ? copies : log.copies(),
            stream());
    return Optional.of(span);
  }

  /**
   * Finds where the text starts after any NUL bytes. In UTF-16, the last of them may be half of the
   * first character.
   */
  private static long findStart(
      FileContent content, long length, String name, CoordinatorContext context)
      throws IOException {
    long nuls = countLeadingNuls(content, length);
    if (nuls % 2 == 0) {
      return nuls;
    }
    // The settings may name UTF-16. If only the bytes look like it, the format asks for the
    // setting, and needs the whole character to name the byte order.
    boolean isUtf16 =
        context
                .framing(name, InputStream.nullInputStream())
                .filter(framing -> framing.lineFeed().length == 2)
                .isPresent()
            || Arrays.equals(content.readBytes(nuls + 1, nuls + 2), new byte[1]);
    return isUtf16 ? nuls - 1 : nuls;
  }

  /**
   * Counts the NUL bytes at the file's start. A writer without append mode leaves them, since it
   * goes on at its old offset after a truncation.
   */
  private static long countLeadingNuls(FileContent content, long length) throws IOException {
    try (InputStream in = content.read(0, length)) {
      byte[] zeros = new byte[1 << 16];
      byte[] block = new byte[zeros.length];
      long passed = 0;
      for (int count = in.read(block); count > 0; count = in.read(block)) {
        int other = Arrays.mismatch(block, 0, count, zeros, 0, count);
        if (other >= 0) {
          return passed + other;
        }
        passed += count;
      }
      return passed;
    }
  }
}
