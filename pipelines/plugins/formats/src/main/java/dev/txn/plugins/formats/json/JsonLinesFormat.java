package dev.txn.plugins.formats.json;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;

/** The format {@code jsonl}: decodes JSON Lines, one JSON array, or a series of JSON documents. */
@Plugin(name = "jsonl", summary = "JSON objects: one on each line, in an array, or pretty-printed.")
public final class JsonLinesFormat implements FormatFactory<JsonLinesFormat.Settings> {
  /** How the bytes are read. */
  public record Settings(
      @Doc(
              "A JSON pointer to the array of records in each document, such as `/data`. Without"
                  + " it, each document is a record.")
          @Nullable String records,
      @Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding) {
    public Settings {
      if (records != null && !records.isEmpty() && !JsonRow.isPointer(records)) {
        throw new SettingException(
            "records",
            "\"records\" takes a JSON pointer",
            "a slash comes before each key, as in /data/items; in a key, write ~ as ~0 and / as"
                + " ~1");
      }
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Format create(Settings settings) {
    TextEncoding encoding = settings.encoding();
    JsonPointer records =
        settings.records() == null ? null : JsonPointer.compile(settings.records());
    return new Format() {
      @Override
      public void decode(InputStream input, RowWriter rows) throws IOException {
        read(input, rows, false);
      }

      @Override
      public void decodeSlice(InputStream input, RowWriter rows) throws IOException {
        read(input, rows, true);
      }

      @Override
      public boolean readsPlainObjects() {
        return records == null && encoding.equals(TextEncoding.DEFAULT);
      }

      /** Decodes each value as one document, however many lines it has. */
      @Override
      public ValueDecoder values(RowWriter rows) {
        JsonRecordDecoder decoder = new JsonRecordDecoder(rows, encoding, true);
        return (bytes, length) -> {
          if (readsPlainObjects() && length > 0 && bytes[0] == '{') {
            decoder.line(1, bytes, 0, length);
            return;
          }
          byte[] utf8 =
              encoding
                  .decode(new ByteArrayInputStream(bytes, 0, length), rows.source())
                  .readAllBytes();
          decodeValue(utf8, rows, records, decoder);
        };
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return encoding.framing(
            input,
            rows.source(),
            text -> {
              JsonInputReader.requireLines(new InputBuffer(text, rows), rows.source());
              return Optional.of(LineSplitter.framing(rows));
            });
      }

      private void read(InputStream input, RowWriter rows, boolean isSlice) throws IOException {
        InputBuffer buffer = new InputBuffer(encoding.decode(input, rows.source()), rows);
        new JsonInputReader(
                buffer, rows, records, new JsonRecordDecoder(rows, encoding, true), isSlice)
            .read();
      }
    };
  }

  private static void decodeValue(
      byte[] utf8, RowWriter rows, @Nullable JsonPointer records, JsonRecordDecoder decoder)
      throws IOException {
    int from = new String(utf8, UTF_8).startsWith("\uFEFF") ? 3 : 0;
    if (records == null) {
      decoder.line(1, utf8, from, utf8.length);
      return;
    }
    // A damaged value is one bad record, so none of its rows may be written.
    String defect = JsonSyntax.defectOfDocuments(utf8, from, utf8.length);
    if (defect == null) {
      new JsonInputReader(
              new InputBuffer(new ByteArrayInputStream(utf8), rows), rows, records, decoder, false)
          .read();
    } else {
      rows.reject(1, defect, utf8, from, utf8.length);
    }
  }
}
