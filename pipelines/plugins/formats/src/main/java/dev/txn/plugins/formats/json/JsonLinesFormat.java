package dev.txn.plugins.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/**
 * The format {@code jsonl}: decodes JSON Lines, or one JSON array. {@link JsonScanner} reads flat
 * objects quickly, and Jackson reads whatever the scanner declines.
 */
@Plugin(name = "jsonl", summary = "One JSON object on each line, or one array of objects.")
public final class JsonLinesFormat implements FormatFactory<JsonLinesFormat.Settings> {
  /** How the bytes are read. */
  public record Settings(@Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Format create(Settings settings) {
    TextEncoding encoding = settings.encoding();
    return new Format() {
      @Override
      public void decode(InputStream input, RowWriter rows) throws IOException {
        InputBuffer window = new InputBuffer(encoding.decode(input, rows.source()), rows);
        if (JsonArraySplitter.startsWithArray(window)) {
          new JsonArraySplitter(window, rows.source()).forEach(objectDecoder(rows, encoding, true));
        } else {
          LineSplitter.of(window).forEach(objectDecoder(rows, encoding, true));
        }
      }

      @Override
      public void decodeSlice(InputStream input, RowWriter rows) throws IOException {
        LineSplitter.endedByLf(new InputBuffer(encoding.decode(input, rows.source()), rows))
            .forEach(objectDecoder(rows, encoding, true));
      }

      /** Decodes each value as one object, however many lines it has. */
      @Override
      public ValueDecoder values(RowWriter rows) {
        LineSplitter.Handler object = objectDecoder(rows, encoding, true);
        return (bytes, length) -> {
          if (encoding.equals(TextEncoding.DEFAULT) && length > 0 && bytes[0] == '{') {
            object.line(1, bytes, 0, length);
          } else {
            byte[] utf8 =
                encoding
                    .decode(new ByteArrayInputStream(bytes, 0, length), rows.source())
                    .readAllBytes();
            object.line(1, utf8, new String(utf8, UTF_8).startsWith("\uFEFF") ? 3 : 0, utf8.length);
          }
        };
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return encoding.framing(
            input, rows.source(), text -> Optional.of(LineSplitter.framing(rows)));
      }
    };
  }

  public static LineSplitter.Handler objectDecoder(
      RowWriter rows, TextEncoding encoding, boolean scanFirst) {
    JsonRow row = new JsonRow(rows);
    JsonScanner scanner = new JsonScanner(row);
    return (number, bytes, from, to) -> {
      row.clear();
      String defect = null;
      if (Utf8.firstInvalid(bytes, from, to) >= 0) {
        defect = encoding.invalidTextReason();
      } else if (!scanFirst || !scanner.scan(bytes, from, to)) {
        if (LineSplitter.isBlank(bytes, from, to)) {
          return;
        }
        row.clear();
        defect = JacksonRowParser.parse(bytes, from, to, row);
      }
      if (defect == null) {
        row.write();
        rows.endRow(number, bytes, from, to);
      } else {
        rows.reject(number, defect, bytes, from, to);
      }
    };
  }
}
