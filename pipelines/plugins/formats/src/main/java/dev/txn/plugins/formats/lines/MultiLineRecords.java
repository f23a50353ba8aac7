package dev.txn.plugins.formats.lines;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;

/**
 * Joins lines into records, such as a log entry with its stack trace. A record starts at a line
 * that matches a pattern, and runs up to the next such line.
 */
final class MultiLineRecords implements Framing {
  /**
   * Only this many bytes of a line are matched, since the start of a record shows early and a line
   * may be long.
   */
  private static final int MAX_MATCHED_BYTES = 1024;

  private final Regex start;
  private final RowWriter rows;

  MultiLineRecords(Regex start, RowWriter rows) {
    this.start = start;
    this.rows = rows;
  }

  /** Hands over each record, with LF between its lines and without the empty lines after it. */
  void forEach(InputBuffer input, LineSplitter.Handler handler) throws IOException {
    LineSplitter lines = LineSplitter.of(input);
    ByteArrayOutputStream record = new ByteArrayOutputStream();
    boolean more = lines.next();
    while (more) {
      long first = lines.number;
      long last = first;
      boolean tooLong = false;
      record.reset();
      do {
        int length = lines.to - lines.from;
        if (record.size() == 0) {
          first = lines.number;
          last = first;
        }
        tooLong |=
            length > 0 && record.size() + (lines.number - last) + length > rows.maxRecordBytes();
        if (length > 0 && !tooLong) {
          record.writeBytes("\n".repeat((int) (lines.number - last)).getBytes(US_ASCII));
          record.write(lines.bytes, lines.from, length);
          last = lines.number;
        }
        tooLong |= lines.isTooLong;
        more = lines.next();
      } while (more && !startsRecord(lines));
      if (tooLong) {
        input.rejectAsTooLong(
            first,
            Arrays.copyOf(
                record.toByteArray(), Math.min(record.size(), InputBuffer.EXCERPT_BYTES)));
      } else if (record.size() > 0) {
        handler.line(first, record.toByteArray(), 0, record.size());
      }
    }
  }

  @Override
  public boolean holdsBackLastRecord() {
    return true;
  }

  @Override
  public Extent measure(InputStream input, long goal, Growth growth) throws IOException {
    InputBuffer window = new InputBuffer(input, rows);
    LineSplitter lines = LineSplitter.endedByLf(window);
    Extent border = Extent.NONE;
    Extent passed = Extent.NONE;
    while (lines.next()) {
      if (!lines.hasLineEnd && growth != Growth.ENDED) {
        return border;
      } else if (startsRecord(lines)) {
        border = passed;
        if (border.bytes() >= goal) {
          return border;
        }
      }
      passed = new Extent(window.position(), lines.number - (lines.hasLineEnd ? 0 : 1));
    }
    return growth == Growth.GROWING ? border : passed;
  }

  private boolean startsRecord(LineSplitter lines) {
    return lines.to > lines.from
        && start
            .pattern()
            .matcher(
                new String(
                    lines.bytes,
                    lines.from,
                    Math.min(lines.to - lines.from, MAX_MATCHED_BYTES),
                    UTF_8))
            .lookingAt();
  }
}
