package dev.txn.plugins.formats.lines;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.text.LineSplitter;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Parses lines of the combined log format: {@code client ident user [time] "request" status bytes
 * "referrer" "agent"}. More fields may follow. A dash is NULL, and escapes stay as the server wrote
 * them.
 */
public final class CombinedLogParser implements LineSplitter.Handler {
  public static final List<Column> COLUMNS =
      List.of(
          column("client", "varchar"),
          column("ts", "timestamptz"),
          column("method", "varchar"),
          column("path", "varchar"),
          column("status", "integer"),
          column("bytes", "bigint"),
          column("referrer", "varchar"),
          column("agent", "varchar"));

  private static final int CLIENT = 0;
  private static final int TS = 1;
  private static final int METHOD = 2;
  private static final int PATH = 3;
  private static final int STATUS = 4;
  private static final int BYTES = 5;
  private static final int REFERRER = 6;
  private static final int AGENT = 7;
  private static final String MONTHS = "JanFebMarAprMayJunJulAugSepOctNovDec";
  private static final String TIME = "[dd/Mon/yyyy:hh:mm:ss +zzzz] ";
  private static final String PROTOCOL = " HTTP/";

  private final NamedFields fields;
  private final RowWriter rows;
  private final byte[] isoTime = "yyyy-mm-ddThh:mm:ss +zzzz".getBytes(US_ASCII);
  private byte[] line = new byte[0];
  private int at;
  private int end;

  CombinedLogParser(NamedFields fields, RowWriter rows) {
    this.fields = fields;
    this.rows = rows;
  }

  @Override
  public void line(long number, byte[] bytes, int from, int to) {
    line = bytes;
    at = from;
    end = to;
    String lacking = parseOrNameMissingField();
    if (lacking == null) {
      rows.endRow(number, bytes, from, to);
    } else {
      rows.reject(
          number,
          "not a line of a combined log: " + lacking + " is missing or cut short",
          bytes,
          from,
          to);
    }
  }

  private @Nullable String parseOrNameMissingField() {
    if (!readWord(CLIENT) || !readTime()) {
      return "the [time]";
    } else if (!readRequest()) {
      return "the quoted request";
    } else if (!readWord(STATUS)) {
      return "the status";
    } else if (!readWord(BYTES)) {
      return "the size, or the quoted referrer after it,";
    } else if (!readQuoted(REFERRER)) {
      return "the quoted referrer";
    }
    return readQuoted(AGENT) ? null : "the quoted agent";
  }

  private boolean readWord(int field) {
    int space = find(' ', at, end);
    if (space == at || space == end) {
      return false;
    }
    set(field, at, space);
    at = space + 1;
    return true;
  }

  private boolean readTime() {
    // The user's name comes from the client, and may hold spaces and brackets.
    for (int open = find('[', at, end);
        open + TIME.length() < end;
        open = find('[', open + 1, end)) {
      int month = monthAt(open + 4);
      if (month > 0
          && line[open + 3] == '/'
          && line[open + 7] == '/'
          && line[open + 12] == ':'
          && hasTextAt("] \"", open + 27)) {
        System.arraycopy(line, open + 8, isoTime, 0, 4);
        isoTime[5] = (byte) ('0' + month / 10);
        isoTime[6] = (byte) ('0' + month % 10);
        System.arraycopy(line, open + 1, isoTime, 8, 2);
        System.arraycopy(line, open + 13, isoTime, 11, 14);
        fields.set(TS, isoTime, 0, isoTime.length);
        at = open + TIME.length();
        return true;
      }
    }
    return false;
  }

  private int monthAt(int index) {
    for (int i = 0; i < MONTHS.length(); i += 3) {
      if (line[index] == MONTHS.charAt(i)
          && line[index + 1] == MONTHS.charAt(i + 1)
          && line[index + 2] == MONTHS.charAt(i + 2)) {
        return i / 3 + 1;
      }
    }
    return 0;
  }

  /**
   * Reads the quoted request. A request that is not HTTP, such as a TLS handshake, has no method,
   * and all of it becomes the path.
   */
  private boolean readRequest() {
    int from = at + 1;
    int to = skipQuoted();
    if (to < 0) {
      return false;
    }
    int method = from;
    while (method < to && line[method] >= 'A' && line[method] <= 'Z') {
      method++;
    }
    if (method == from || line[method] != ' ') {
      set(PATH, from, to);
      return true;
    }
    int lastSpace = to - 1;
    while (line[lastSpace] != ' ') {
      lastSpace--;
    }
    set(METHOD, from, method);
    set(PATH, method + 1, lastSpace > method && hasTextAt(PROTOCOL, lastSpace) ? lastSpace : to);
    return true;
  }

  private boolean readQuoted(int field) {
    int from = at + 1;
    int to = skipQuoted();
    if (to >= 0) {
      set(field, from, to);
    }
    return to >= 0;
  }

  /** Moves past a quoted field and its space. Returns the index of the closing quote, or -1. */
  private int skipQuoted() {
    if (at >= end || line[at] != '"') {
      return -1;
    }
    for (int i = at + 1; i < end; i += line[i] == '\\' ? 2 : 1) {
      if (line[i] == '"') {
        at = Math.min(i + 2, end);
        return i + 1 == end || line[i + 1] == ' ' ? i : -1;
      }
    }
    return -1;
  }

  private void set(int field, int from, int to) {
    if (to - from != 1 || line[from] != '-') {
      fields.set(field, line, from, to);
    }
  }

  private int find(char wanted, int from, int to) {
    int index = from;
    while (index < to && line[index] != wanted) {
      index++;
    }
    return index;
  }

  private boolean hasTextAt(String text, int index) {
    for (int i = 0; i < text.length(); i++) {
      if (index + i >= end || line[index + i] != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  private static Column column(String name, String type) {
    return new Column(name, ColumnType.parse(type));
  }
}
