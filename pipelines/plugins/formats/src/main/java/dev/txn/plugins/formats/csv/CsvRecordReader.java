package dev.txn.plugins.formats.csv;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.ByteSize;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;

/**
 * Reads CSV record by record. If a record's quotes are unbalanced, its first line is rejected and
 * reading resumes on the next line, so that one stray quote does not spoil the records around it.
 */
final class CsvRecordReader extends CsvFields {
  /**
   * Resuming after a bad quote reads bytes again. Past this many bytes the input is refused, to
   * avoid quadratic time.
   */
  private static final long MAX_REREAD_BYTES = 256L << 20;

  private final RowWriter rows;
  private long line;
  private long nextLine = 1;
  private long rereadBytes;
  private boolean atHeader;
  private boolean silent;
  private boolean inputMayGrow;

  /** What one step has moved past. */
  enum Step {
    RECORD,
    NOTHING_OF_USE,
    END
  }

  CsvRecordReader(InputBuffer input, CsvDialect dialect, RowWriter rows) {
    super(input, dialect);
    this.rows = rows;
  }

  /**
   * Makes the reader skip bad records without rejecting them, for callers that only inspect the
   * input.
   */
  CsvRecordReader withoutRejects() {
    silent = true;
    return this;
  }

  /**
   * Makes the reader stop before a last record that may be incomplete, for an input that still
   * grows.
   */
  CsvRecordReader stopBeforeIncompleteRecord() {
    inputMayGrow = true;
    return this;
  }

  long line() {
    return line;
  }

  long linesPassed() {
    return nextLine - 1;
  }

  /** Skips {@code count} lines, and returns whether the input had that many. */
  boolean skipLines(long count) throws IOException {
    long goal = nextLine + count;
    while (nextLine < goal && buffer.peek() >= 0) {
      endsLine(buffer.next());
    }
    return nextLine == goal;
  }

  /**
   * As {@link #next}, but a bad record fails the whole input, since the record after it must not be
   * taken for the header.
   */
  boolean nextAsHeader() throws IOException {
    atHeader = true;
    boolean found = next();
    atHeader = false;
    return found;
  }

  /** Moves to the next well-formed record. False at the end of the input. */
  boolean next() throws IOException {
    Step step;
    do {
      step = step();
    } while (step == Step.NOTHING_OF_USE);
    return step == Step.RECORD;
  }

  /** Moves from one border between records to the next. */
  Step step() throws IOException {
    while (buffer.peek() >= 0) {
      line = nextLine;
      Ending ending = split();
      int lineEnd = ending == Ending.TEXT_AFTER_QUOTE ? lineEndFrom(to) : to;
      if (lineEnd - from > rows.maxRecordBytes()) {
        return skipLongRecord();
      } else if (ending == Ending.BEYOND_WINDOW
          || (lineEnd + 1 >= buffer.limit && !buffer.hasEnded())) {
        buffer.fill();
      } else if (inputMayGrow
          && (lineEnd == buffer.limit
              || (lineEnd + 1 == buffer.limit && buffer.bytes[lineEnd] == '\r'))) {
        break;
      } else if (ending != Ending.WELL) {
        return rejectFirstLine(
            ending == Ending.QUOTE_NOT_CLOSED
                ? "a quote is never closed"
                : "a quoted field has text after its closing quote");
      } else {
        return consumeRecord();
      }
    }
    return Step.END;
  }

  void write(int field, int column) {
    write(field, rows, column);
  }

  void endRow() {
    rows.endRow(line, buffer.bytes, from, to);
  }

  void reject(String reason) {
    if (atHeader) {
      throw unreadable(
          "the header cannot be read: " + reason,
          "correct the file, or pass over its first lines with \"skip\"");
    } else if (!silent) {
      rows.reject(line, reason, buffer.bytes, from, to);
    }
  }

  /**
   * Moves past the record without refilling the buffer, so that the record's bytes stay available.
   */
  private Step consumeRecord() {
    nextLine += countInnerLineEnds() + 1;
    boolean crLf =
        to + 1 < buffer.limit && buffer.bytes[to] == '\r' && buffer.bytes[to + 1] == '\n';
    buffer.start = Math.min(buffer.limit, to + (crLf ? 2 : 1));
    if (fields() > MAX_FIELDS) {
      reject("the record has more than " + MAX_FIELDS + " fields");
      return Step.NOTHING_OF_USE;
    }
    return isEmptyRow() ? Step.NOTHING_OF_USE : Step.RECORD;
  }

  private Step rejectFirstLine(String reason) throws IOException {
    int reached = to;
    to = lineEndFrom(from);
    rereadBytes += Math.max(0, reached - to);
    if (rereadBytes > MAX_REREAD_BYTES) {
      throw unreadable(
          "so many quotes do not add up that records cannot be told apart",
          "correct the file's quotes");
    }
    reject(reason);
    buffer.start = to;
    skipLines(1);
    return Step.NOTHING_OF_USE;
  }

  private int lineEndFrom(int start) {
    int at = start;
    while (at < buffer.limit && buffer.bytes[at] != '\n' && buffer.bytes[at] != '\r') {
      at++;
    }
    return at;
  }

  /** Returns whether the byte just read ends a line, and if so counts that line. */
  private boolean endsLine(int b) throws IOException {
    boolean ends = b == '\n' || (b == '\r' && buffer.peek() != '\n');
    nextLine += ends ? 1 : 0;
    return ends;
  }

  /** Follows the quotes of a record that is too long to hold, to find where the next one starts. */
  private Step skipLongRecord() throws IOException {
    byte[] excerpt = buffer.excerpt(from);
    boolean quoted = false;
    boolean mayOpen = true;
    boolean sound = true;
    int b = buffer.next();
    for (; b >= 0 && (!endsLine(b) || quoted); b = buffer.next()) {
      if (b == '"' && (quoted || mayOpen)) {
        // A doubled quote closes and opens again.
        quoted = !quoted;
        mayOpen = true;
        sound &= quoted || mayFollowAClosingQuote(buffer.peek());
      } else {
        mayOpen = b == delimiter || (padded && mayOpen && b == ' ');
      }
    }
    if (!silent) {
      rejectLongRecord(excerpt, (quoted || !sound) && nextLine - line > 1);
    }
    return inputMayGrow && b < 0 && !quoted ? Step.END : Step.NOTHING_OF_USE;
  }

  private boolean mayFollowAClosingQuote(int b) {
    return b < 0 || b == '"' || endsField(b);
  }

  private void rejectLongRecord(byte[] excerpt, boolean mayHoldOthers) {
    if (atHeader || mayHoldOthers) {
      throw unreadable(
          "the record runs past max_record ("
              + new ByteSize(rows.maxRecordBytes())
              + "), perhaps because a quote is never closed",
          "correct the file, or raise \"max_record\"");
    }
    buffer.rejectAsTooLong(line, excerpt);
  }

  private TxnException unreadable(String cause, String hint) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT, rows.source() + ":" + line + ": " + cause, hint);
  }
}
