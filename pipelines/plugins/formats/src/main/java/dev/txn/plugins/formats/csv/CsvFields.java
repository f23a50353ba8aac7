package dev.txn.plugins.formats.csv;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.io.Bytes;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Splits the CSV record at the start of a buffer into fields, without copying it. A quote is
 * special only at a field's start.
 */
class CsvFields {
  static final int MAX_FIELDS = 100_000;
  private static final int CUT_OFF = -1;

  final InputBuffer buffer;
  final byte delimiter;
  final boolean padded;
  // Where the record lies, and where each of its fields ends.
  int from;
  int to;
  private boolean mayHaveLineEnds;
  private int fields;
  private int[] fieldEnds = new int[32];

  /** How a record ends. */
  enum Ending {
    WELL,
    BEYOND_WINDOW,
    QUOTE_NOT_CLOSED,
    TEXT_AFTER_QUOTE
  }

  CsvFields(InputBuffer input, CsvDialect dialect) {
    this.buffer = input;
    this.delimiter = dialect.delimiter();
    this.padded = dialect.padded();
  }

  int fields() {
    return fields;
  }

  boolean isUtf8() {
    return Utf8.firstInvalid(buffer.bytes, from, to) < 0;
  }

  /**
   * Whether the record is an empty line, or a spreadsheet's empty row, which is nothing but
   * delimiters.
   */
  boolean isEmptyRow() {
    return to - from == fields - 1;
  }

  boolean isBlank() {
    return LineSplitter.isBlank(buffer.bytes, from, to);
  }

  boolean isQuoted(int field) {
    return startOf(field) < fieldEnds[field] && buffer.bytes[startOf(field)] == '"';
  }

  boolean isEmpty(int field) {
    return fieldEnds[field] - startOf(field) == (isQuoted(field) ? 2 : 0);
  }

  boolean isExactly(byte[] record) {
    return to - from == record.length
        && Arrays.equals(record, 0, record.length, buffer.bytes, from, to);
  }

  byte[] raw() {
    return Arrays.copyOfRange(buffer.bytes, from, to);
  }

  String text(int field) {
    return new String(content(field), UTF_8);
  }

  List<String> texts() {
    return IntStream.range(0, fields).mapToObj(this::text).toList();
  }

  void write(int field, RowWriter rows, int column) {
    if (isQuoted(field)) {
      byte[] content = content(field);
      rows.setText(column, content, 0, content.length);
    } else {
      rows.setText(column, buffer.bytes, startOf(field), fieldEnds[field]);
    }
  }

  /** Finds the fields, and sets {@link #to} to the offset where splitting stopped. */
  Ending split() {
    byte[] bytes = buffer.bytes;
    int limit = buffer.limit;
    from = buffer.start;
    fields = 0;
    mayHaveLineEnds = false;
    for (int at = from; ; at = afterDelimiter(at)) {
      at =
          at < limit && bytes[at] == '"'
              ? afterQuoted(bytes, at, limit)
              : afterPlain(bytes, at, limit);
      to = at == CUT_OFF ? limit : at;
      // One more byte is needed to tell CR from CRLF.
      if (to + 1 >= limit && !buffer.hasEnded()) {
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

  /** Counts the line ends inside the quoted fields. */
  int countInnerLineEnds() {
    byte[] bytes = buffer.bytes;
    int count = 0;
    for (int field = 0; mayHaveLineEnds && field < Math.min(fields, MAX_FIELDS); field++) {
      if (isQuoted(field)) {
        for (int at = startOf(field); at < fieldEnds[field]; at++) {
          count += bytes[at] == '\n' || (bytes[at] == '\r' && bytes[at + 1] != '\n') ? 1 : 0;
        }
      }
    }
    return count;
  }

  boolean endsField(int b) {
    return b == delimiter || b == '\n' || b == '\r';
  }

  private int afterPlain(byte[] bytes, int start, int limit) {
    int at = start - 1;
    do {
      at = Bytes.findAny(delimiter, delimiter, '\r' + 1, bytes, at + 1, limit);
    } while (at < limit && !endsField(bytes[at]));
    return at;
  }

  private int afterQuoted(byte[] bytes, int opening, int limit) {
    for (int at = opening + 1; at < limit; at++) {
      at = Bytes.findAny((byte) '"', (byte) '"', '\r' + 1, bytes, at, limit);
      if (at < limit && bytes[at] != '"') {
        mayHaveLineEnds = true;
      } else if (at < limit && (++at == limit || bytes[at] != '"')) {
        return at;
      }
    }
    return CUT_OFF;
  }

  private void addField(int end) {
    if (fields < MAX_FIELDS) {
      if (fields == fieldEnds.length) {
        fieldEnds = Arrays.copyOf(fieldEnds, 2 * fields);
      }
      fieldEnds[fields] = end;
    }
    fields++;
  }

  private int startOf(int field) {
    return field == 0 ? from : afterDelimiter(fieldEnds[field - 1]);
  }

  private int afterDelimiter(int at) {
    return padded && at + 1 < buffer.limit && buffer.bytes[at + 1] == ' ' ? at + 2 : at + 1;
  }

  private byte[] content(int field) {
    if (!isQuoted(field)) {
      return Arrays.copyOfRange(buffer.bytes, startOf(field), fieldEnds[field]);
    }
    byte[] content = new byte[fieldEnds[field] - startOf(field) - 2];
    int length = 0;
    for (int at = startOf(field) + 1;
        at < fieldEnds[field] - 1;
        at += buffer.bytes[at] == '"' ? 2 : 1) {
      content[length++] = buffer.bytes[at];
    }
    return length == content.length ? content : Arrays.copyOf(content, length);
  }
}
