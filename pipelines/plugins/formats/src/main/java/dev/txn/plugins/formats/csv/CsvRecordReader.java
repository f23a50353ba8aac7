package dev.txn.plugins.formats.csv;

import dev.txn.api.Fault;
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
  private static final long MOST_READ_AGAIN = 256L << 20;

  private final RowWriter rows;
  private long line;
  private long nextLine = 1;
  private long readAgain;
  private boolean atHeader;
  private boolean silent;
  private boolean waits;

  /** What one step has moved past. */
  enum Step {
    RECORD,
    NOTHING_OF_USE,
    END
  }

  CsvRecordReader(InputBuffer window, CsvDialect dialect, RowWriter rows) {
    super(window, dialect);
    this.rows = rows;
  }

  /**
   * Makes the reader skip bad records without rejecting them, for callers that only inspect the
   * input.
   */
  CsvRecordReader silenced() {
    silent = true;
    return this;
  }

  /**
   * Makes the reader stop before a last record that may be incomplete, for an input that still
   * grows.
   */
  CsvRecordReader waitingAtTheEnd() {
    waits = true;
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
    while (nextLine < goal && window.peek() >= 0) {
      endsLine(window.next());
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
    while (window.peek() >= 0) {
      line = nextLine;
      Ending ending = split();
      int lineEnd = ending == Ending.TEXT_AFTER_QUOTE ? lineEndFrom(to) : to;
      if (lineEnd - from > rows.maxRecordBytes()) {
        return passLongRecord();
      } else if (ending == Ending.BEYOND_WINDOW
          || (lineEnd + 1 >= window.limit && !window.hasEnded())) {
        window.fill();
      } else if (waits
          && (lineEnd == window.limit
              || (lineEnd + 1 == window.limit && window.bytes[lineEnd] == '\r'))) {
        break;
      } else if (ending != Ending.WELL) {
        return rejectFirstLine(
            ending == Ending.QUOTE_NOT_CLOSED
                ? "a quote is never closed"
                : "a quoted field has text after its closing quote");
      } else {
        return passRecord();
      }
    }
    return Step.END;
  }

  void write(int field, int column) {
    write(field, rows, column);
  }

  void endRow() {
    rows.endRow(line, window.bytes, from, to);
  }

  void reject(String reason) {
    if (atHeader) {
      throw unreadable(
          "the header cannot be read: " + reason,
          "correct the file, or pass over its first lines with \"skip\"");
    } else if (!silent) {
      rows.reject(line, reason, window.bytes, from, to);
    }
  }

  /**
   * Moves past the record without refilling the buffer, so that the record's bytes stay available.
   */
  private Step passRecord() {
    nextLine += innerLineEnds() + 1;
    boolean crLf =
        to + 1 < window.limit && window.bytes[to] == '\r' && window.bytes[to + 1] == '\n';
    window.start = Math.min(window.limit, to + (crLf ? 2 : 1));
    if (fields() > MOST_FIELDS) {
      reject("the record has more than " + MOST_FIELDS + " fields");
      return Step.NOTHING_OF_USE;
    }
    return isVoid() ? Step.NOTHING_OF_USE : Step.RECORD;
  }

  private Step rejectFirstLine(String reason) throws IOException {
    int reached = to;
    to = lineEndFrom(from);
    readAgain += Math.max(0, reached - to);
    if (readAgain > MOST_READ_AGAIN) {
      throw unreadable(
          "so many quotes do not add up that records cannot be told apart",
          "correct the file's quotes");
    }
    reject(reason);
    window.start = to;
    skipLines(1);
    return Step.NOTHING_OF_USE;
  }

  private int lineEndFrom(int start) {
    int at = start;
    while (at < window.limit && window.bytes[at] != '\n' && window.bytes[at] != '\r') {
      at++;
    }
    return at;
  }

  /** Returns whether the byte just read ends a line, and if so counts that line. */
  private boolean endsLine(int b) throws IOException {
    boolean ends = b == '\n' || (b == '\r' && window.peek() != '\n');
    nextLine += ends ? 1 : 0;
    return ends;
  }

  /** Follows the quotes of a record that is too long to hold, to find where the next one starts. */
  private Step passLongRecord() throws IOException {
    byte[] excerpt = window.excerpt(from);
    boolean quoted = false;
    boolean mayOpen = true;
    boolean sound = true;
    int b = window.next();
    for (; b >= 0 && (!endsLine(b) || quoted); b = window.next()) {
      if (b == '"' && (quoted || mayOpen)) {
        // A doubled quote closes and opens again.
        quoted = !quoted;
        mayOpen = true;
        sound &= quoted || mayFollowAClosingQuote(window.peek());
      } else {
        mayOpen = b == delimiter || (padded && mayOpen && b == ' ');
      }
    }
    if (!silent) {
      rejectLongRecord(excerpt, (quoted || !sound) && nextLine - line > 1);
    }
    return waits && b < 0 && !quoted ? Step.END : Step.NOTHING_OF_USE;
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
    window.rejectAsTooLong(line, excerpt);
  }

  private TxnException unreadable(String cause, String hint) {
    return new TxnException(Fault.PERMANENT, rows.source() + ":" + line + ": " + cause, hint);
  }
}
