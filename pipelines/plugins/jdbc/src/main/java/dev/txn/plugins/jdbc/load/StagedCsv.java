package dev.txn.plugins.jdbc.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.io.Bytes;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of a staged CSV file, which has a header and quotes a field only if it must.
 */
public final class StagedCsv implements Closeable {
  private final InputStream in;
  private byte[] buffer = new byte[1 << 17];
  private int start;
  private int end;
  private long number = -1;

  /** One record, without its line ending. {@code number} counts from 1. */
  @SuppressWarnings("ArrayRecordComponent") // Rows are never compared.
  public record Row(long number, byte[] raw) {
    /** Whether the last field is this word, which needs no quotes. */
    boolean endsWithField(String word) {
      int from = raw.length - word.length() - 1;
      return from >= 0 && new String(raw, from, raw.length - from, UTF_8).equals("," + word);
    }

    /** Splits the record into fields. An empty field without quotes is NULL. */
    List<@Nullable String> fields() {
      List<@Nullable String> fields = new ArrayList<>();
      int from = 0;
      boolean quoted = false;
      for (int at = 0; at <= raw.length; at++) {
        if (at == raw.length || (raw[at] == ',' && !quoted)) {
          fields.add(at == from ? null : field(from, at));
          from = at + 1;
        } else if (raw[at] == '"') {
          quoted = !quoted;
        }
      }
      return fields;
    }

    private String field(int from, int to) {
      return raw[from] == '"'
          ? new String(raw, from + 1, to - from - 2, UTF_8).replace("\"\"", "\"")
          : new String(raw, from, to - from, UTF_8);
    }
  }

  StagedCsv(Path file) throws IOException {
    in = Files.newInputStream(file);
    next();
  }

  /** Encodes fields as one CSV record in the staged format, without a line ending. */
  static byte[] encodeRecord(List<@Nullable String> fields) {
    StringJoiner record = new StringJoiner(",");
    for (String field : fields) {
      record.add(field == null ? "" : '"' + field.replace("\"", "\"\"") + '"');
    }
    return record.toString().getBytes(UTF_8);
  }

  /** Returns the next row, or null after the last. */
  @Nullable Row next() throws IOException {
    boolean quoted = false;
    for (int at = start; ; at++) {
      at = Bytes.findAny((byte) '"', (byte) '\n', 0, buffer, at, end);
      if (at == end) {
        at -= start + 1;
        if (!fillBuffer()) {
          return null;
        }
      } else if (buffer[at] == '"') {
        quoted = !quoted;
      } else if (!quoted) {
        Row row = new Row(++number, Arrays.copyOfRange(buffer, start, at));
        start = at + 1;
        return row;
      }
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }

  private boolean fillBuffer() throws IOException {
    byte[] room = end - start == buffer.length ? new byte[2 * buffer.length] : buffer;
    System.arraycopy(buffer, start, room, 0, end - start);
    buffer = room;
    end -= start;
    start = 0;
    int count = in.read(buffer, end, buffer.length - end);
    end += Math.max(count, 0);
    return count > 0;
  }
}
