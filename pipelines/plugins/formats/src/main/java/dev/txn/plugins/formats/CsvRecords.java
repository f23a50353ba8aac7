package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.api.settings.ByteSize;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Splits CSV into records and fields, in place. A quote is special only at the start of a field.
 * Where quotes do not add up, the record's first line is rejected and reading resumes on the next,
 * so that one stray quote does not take its neighbours along.
 */
final class CsvRecords {
  private static final int MOST_FIELDS = 100_000;

  /**
   * Resuming reads bytes again. Past this many, the input is refused before it takes quadratic
   * time.
   */
  private static final long MOST_READ_AGAIN = 256L << 20;

  private static final int CUT_OFF = -1;

  private final Window window;
  private final byte delimiter;
  private final RowWriter rows;

  private long line;
  private long nextLine = 1;
  private long readAgain;
  private boolean atHeader;
  // The current record: where it lies, and where each field does, with its quotes.
  private int from;
  private int to;
  private int fields;
  private int[] fieldEnds = new int[32];

  /** How the record at the start of the window ends. */
  private enum Ending {
    WELL,
    BEYOND_WINDOW,
    QUOTE_NOT_CLOSED,
    TEXT_AFTER_QUOTE
  }

  CsvRecords(Window window, byte delimiter, RowWriter rows) {
    this.window = window;
    this.delimiter = delimiter;
    this.rows = rows;
  }

  void skipLines(int count) throws IOException {
    for (int i = 0; i < count && window.peek() >= 0; i++) {
      passLine();
    }
  }

  /** As {@link #next}, but a bad record fails the input, since the next one is no header. */
  boolean nextAsHeader() throws IOException {
    atHeader = true;
    boolean found = next();
    atHeader = false;
    if (found && !isUtf8()) {
      throw unreadable("the header is not valid UTF-8", "save the file as UTF-8");
    }
    return found;
  }

  /** Moves to the next well-formed record. False at the end of the input. */
  boolean next() throws IOException {
    while (window.peek() >= 0) {
      from = window.start;
      line = nextLine;
      Ending ending = split();
      if (ending == Ending.BEYOND_WINDOW) {
        if (window.isOverfull()) {
          passLongRecord();
        } else {
          window.fill();
        }
      } else if (to - from > rows.maxRecordBytes()) {
        passLongRecord();
      } else if (ending != Ending.WELL) {
        rejectFirstLine(
            ending == Ending.QUOTE_NOT_CLOSED
                ? "a quote is never closed"
                : "a quoted field has text after its closing quote");
      } else {
        passRecord();
        if (fields > MOST_FIELDS) {
          reject("the record has more than " + MOST_FIELDS + " fields");
        } else if (to > from) {
          return true;
        }
      }
    }
    return false;
  }

  int fields() {
    return fields;
  }

  boolean isUtf8() {
    return Utf8.firstInvalid(window.bytes, from, to) < 0;
  }

  boolean isQuoted(int field) {
    return startOf(field) < fieldEnds[field] && window.bytes[startOf(field)] == '"';
  }

  boolean isEmpty(int field) {
    return fieldEnds[field] - startOf(field) == (isQuoted(field) ? 2 : 0);
  }

  List<String> texts() {
    return IntStream.range(0, fields).mapToObj(field -> new String(content(field), UTF_8)).toList();
  }

  void write(int field, int column) {
    if (isQuoted(field)) {
      byte[] content = content(field);
      rows.setText(column, content, 0, content.length);
    } else {
      rows.setText(column, window.bytes, startOf(field), fieldEnds[field]);
    }
  }

  void endRow() {
    rows.endRow(line, window.bytes, from, to);
  }

  void reject(String reason) {
    if (atHeader) {
      throw unreadable(
          "the header cannot be read: " + reason,
          "correct the file, or pass over its first lines with \"skip\"");
    }
    rows.reject(line, reason, window.bytes, from, to);
  }

  /** Finds the fields of the record at {@link #from}, and leaves {@link #to} where it stopped. */
  private Ending split() {
    byte[] bytes = window.bytes;
    int limit = window.limit;
    fields = 0;
    for (int at = from; ; at++) {
      if (at < limit && bytes[at] == '"') {
        at = afterQuoted(bytes, at, limit);
      } else {
        while (at < limit && !endsField(bytes[at])) {
          at++;
        }
      }
      to = at == CUT_OFF ? limit : at;
      // One more byte is needed to tell CR from CRLF.
      if (to + 1 >= limit && !window.hasEnded()) {
        return Ending.BEYOND_WINDOW;
      } else if (at == CUT_OFF) {
        return Ending.QUOTE_NOT_CLOSED;
      } else if (at < limit && !endsField(bytes[at])) {
        return Ending.TEXT_AFTER_QUOTE;
      }
      addField(at);
      if (at == limit || bytes[at] != delimiter) {
        return Ending.WELL;
      }
    }
  }

  private static int afterQuoted(byte[] bytes, int opening, int limit) {
    for (int at = opening + 1; at < limit; at++) {
      if (bytes[at] == '"' && (++at == limit || bytes[at] != '"')) {
        return at;
      }
    }
    return CUT_OFF;
  }

  private boolean endsField(int b) {
    return b == delimiter || b == '\n' || b == '\r';
  }

  private void addField(int end) {
    if (fields < MOST_FIELDS) {
      if (fields == fieldEnds.length) {
        fieldEnds = Arrays.copyOf(fieldEnds, 2 * fields);
      }
      fieldEnds[fields] = end;
    }
    fields++;
  }

  private int startOf(int field) {
    return field == 0 ? from : fieldEnds[field - 1] + 1;
  }

  private byte[] content(int field) {
    if (!isQuoted(field)) {
      return Arrays.copyOfRange(window.bytes, startOf(field), fieldEnds[field]);
    }
    byte[] content = new byte[fieldEnds[field] - startOf(field) - 2];
    int length = 0;
    for (int at = startOf(field) + 1;
        at < fieldEnds[field] - 1;
        at += window.bytes[at] == '"' ? 2 : 1) {
      content[length++] = window.bytes[at];
    }
    return length == content.length ? content : Arrays.copyOf(content, length);
  }

  /** Moves past the record that was split, without reading, so that it stays in the window. */
  private void passRecord() {
    byte[] bytes = window.bytes;
    for (int field = 0; field < Math.min(fields, MOST_FIELDS); field++) {
      if (isQuoted(field)) {
        for (int at = startOf(field); at < fieldEnds[field]; at++) {
          nextLine += bytes[at] == '\n' || (bytes[at] == '\r' && bytes[at + 1] != '\n') ? 1 : 0;
        }
      }
    }
    nextLine++;
    boolean crLf = to + 1 < window.limit && bytes[to] == '\r' && bytes[to + 1] == '\n';
    window.start = Math.min(window.limit, to + (crLf ? 2 : 1));
  }

  private void rejectFirstLine(String reason) throws IOException {
    int reached = to;
    for (to = from; to < window.limit && window.bytes[to] != '\n' && window.bytes[to] != '\r'; ) {
      to++;
    }
    if (to == window.limit && !window.hasEnded()) {
      if (window.isOverfull()) {
        passLongRecord();
      } else {
        window.fill();
      }
      return;
    }
    readAgain += Math.max(0, reached - to);
    if (readAgain > MOST_READ_AGAIN) {
      throw unreadable(
          "so many quotes do not add up that records cannot be told apart",
          "correct the file's quotes");
    }
    reject(reason);
    window.start = to;
    passLine();
  }

  private void passLine() throws IOException {
    int b;
    do {
      b = window.next();
    } while (b >= 0 && !endsLine(b));
  }

  /** Whether the byte just passed ends a line, which is then counted. */
  private boolean endsLine(int b) throws IOException {
    boolean ends = b == '\n' || (b == '\r' && window.peek() != '\n');
    nextLine += ends ? 1 : 0;
    return ends;
  }

  /** Follows the quotes of a record that is too long to hold, to find where the next one starts. */
  private void passLongRecord() throws IOException {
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
        sound &= quoted || window.peek() < 0 || window.peek() == '"' || endsField(window.peek());
      } else {
        mayOpen = b == delimiter;
      }
    }
    if (atHeader || ((quoted || !sound) && nextLine - line > 1)) {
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
