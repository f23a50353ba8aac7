package dev.txn.plugins.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.ByteSize;
import dev.txn.plugins.formats.text.InputBuffer;
import java.io.IOException;
import java.util.Arrays;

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

  private static final String QUOTE_HINT = "if quotes are part of the text, set \"quote: none\"";

  private final RowWriter rows;
  private final CsvSyntax syntax;
  private final byte[] comment;
  private final StrayQuoteGuard strayQuotes;
  private int firstWidth;
  private long line;
  private long nextLine = 1;
  private long rereadBytes;
  private boolean atHeader;
  private boolean silent;
  private boolean inputMayGrow;

  /** What one step has moved past. */
  enum Step {
    RECORD,
    /** A bad record, or a row of nothing but delimiters. */
    UNUSABLE_ROW,
    /** An empty line or a comment. */
    NO_ROW,
    END
  }

  CsvRecordReader(InputBuffer input, CsvSyntax syntax, RowWriter rows) {
    super(input, syntax);
    this.syntax = syntax;
    this.comment = syntax.comment().getBytes(UTF_8);
    this.strayQuotes = new StrayQuoteGuard(syntax, rows);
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
    int last = -1;
    while (nextLine < goal && buffer.peek() >= 0) {
      last = buffer.next();
      endsLine(last);
    }
    // An LF may yet follow a CR.
    return nextLine == goal && !(inputMayGrow && last == '\r' && buffer.peek() < 0);
  }

  /** Skips {@code count} rows, good or bad, and returns whether the input had that many. */
  boolean skipRows(int count) throws IOException {
    boolean wasSilent = silent;
    silent = true;
    int left = count;
    for (Step step; left > 0 && (step = step()) != Step.END; ) {
      left -= step == Step.NO_ROW ? 0 : 1;
    }
    silent = wasSilent;
    return left == 0;
  }

  /**
   * Fails if the reader has stopped at the end of a growing input for a quote that is probably mere
   * text.
   */
  void refuseToWaitForStrayQuote(int headerWidth) {
    if (syntax.isQuoteAssumed()
        && buffer.start < buffer.limit
        && split() == Ending.QUOTE_NOT_CLOSED) {
      strayQuotes.checkOpenQuote(this, headerWidth);
    }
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
    } while (step != Step.RECORD && step != Step.END);
    return step == Step.RECORD;
  }

  /** Moves from one border between records to the next. */
  Step step() throws IOException {
    while (buffer.peek() >= 0) {
      line = nextLine;
      if (isAtComment()) {
        return skipLines(1) || !inputMayGrow ? Step.NO_ROW : Step.END;
      }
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
        return rejectFirstLine(describe(ending));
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

  private boolean isAtComment() {
    int end = buffer.start + comment.length;
    return comment.length > 0
        && end <= buffer.limit
        && Arrays.equals(comment, 0, comment.length, buffer.bytes, buffer.start, end);
  }

  private static String describe(Ending defect) {
    if (defect == Ending.ESCAPE_AT_END) {
      return "the input ends in the middle of an escape";
    }
    return (defect == Ending.QUOTE_NOT_CLOSED
            ? "a quote is never closed"
            : "a quoted field has text after its closing quote")
        + "; "
        + QUOTE_HINT;
  }

  /**
   * Moves past the record without refilling the buffer, so that the record's bytes stay available.
   */
  private Step consumeRecord() {
    int innerLineEnds = countInnerLineEnds();
    nextLine += innerLineEnds + 1;
    boolean crLf =
        to + 1 < buffer.limit && buffer.bytes[to] == '\r' && buffer.bytes[to + 1] == '\n';
    buffer.start = Math.min(buffer.limit, to + (crLf ? 2 : 1));
    if (fields() > MAX_FIELDS) {
      reject("the record has more than " + MAX_FIELDS + " fields");
      return Step.UNUSABLE_ROW;
    } else if (from == to || isEndOfDump()) {
      return Step.NO_ROW;
    } else if (isEmptyRow()) {
      return Step.UNUSABLE_ROW;
    }
    firstWidth = firstWidth == 0 ? fields() : firstWidth;
    if (innerLineEnds > 0 && checksQuotes()) {
      strayQuotes.checkJoinedLines(this, line, firstWidth);
    }
    if (hasEscapes() && checksQuotes()) {
      strayQuotes.checkEscapedRecord(this, line);
    }
    return Step.RECORD;
  }

  private boolean checksQuotes() {
    return !silent && syntax.isQuoteAssumed();
  }

  private Step rejectFirstLine(String reason) throws IOException {
    int reached = to;
    to = lineEndFrom(from);
    rereadBytes += Math.max(0, reached - to);
    if (rereadBytes > MAX_REREAD_BYTES) {
      throw unreadable(
          "so many quotes do not add up that records cannot be told apart",
          "correct the file's quotes; " + QUOTE_HINT);
    }
    reject(reason);
    buffer.start = to;
    skipLines(1);
    return Step.UNUSABLE_ROW;
  }

  private int lineEndFrom(int start) {
    int at = start;
    while (at < buffer.limit && !isLineEnd(at)) {
      at++;
    }
    return at;
  }

  /** Returns whether the byte just read ends a line, and if so counts that line. */
  private boolean endsLine(int b) throws IOException {
    boolean ends = b == '\n' || (b == '\r' && !hasEscapes() && buffer.peek() != '\n');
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
      if (b == escape) {
        skipEscaped();
        mayOpen = false;
      } else if (b == quote && (quoted || mayOpen)) {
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
    return inputMayGrow && b < 0 && !quoted ? Step.END : Step.UNUSABLE_ROW;
  }

  private void skipEscaped() throws IOException {
    int escaped = buffer.next();
    endsLine(escaped == '\r' && buffer.peek() == '\n' ? buffer.next() : escaped);
  }

  private boolean mayFollowAClosingQuote(int b) {
    return b < 0 || b == quote || endsField(b);
  }

  private void rejectLongRecord(byte[] excerpt, boolean mayHoldOthers) {
    if (atHeader || mayHoldOthers) {
      throw unreadable(
          "the record runs past max_record ("
              + new ByteSize(rows.maxRecordBytes())
              + "), perhaps because a quote is never closed",
          "correct the file, or raise \"max_record\"; " + QUOTE_HINT);
    }
    buffer.rejectAsTooLong(line, excerpt);
  }

  private TxnException unreadable(String cause, String hint) {
    return new TxnException(
        ErrorCode.MALFORMED_INPUT, rows.source() + ":" + line + ": " + cause, hint);
  }
}
