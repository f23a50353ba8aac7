package dev.txn.plugins.formats;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import java.io.IOException;
import java.io.InputStream;

/**
 * JSON Lines. A scanner takes the plain lines, and Jackson every line that the scanner declines.
 */
@Plugin(name = "jsonl", summary = "One JSON object on each line.")
public final class JsonLinesFormat implements FormatFactory<JsonLinesFormat.Settings> {
  /** It has none. */
  public record Settings() {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Format create(Settings settings) {
    return (input, rows) -> decode(input, rows, true);
  }

  static void decode(InputStream input, RowWriter rows, boolean scanFirst) throws IOException {
    JsonRow row = new JsonRow(rows);
    JsonScanner scanner = new JsonScanner(row);
    Lines.forEach(
        input,
        rows,
        (number, bytes, from, to) -> {
          row.clear();
          String defect = null;
          if (Utf8.firstInvalid(bytes, from, to) >= 0) {
            defect = "the line is not valid UTF-8";
          } else if (!scanFirst || !scanner.scan(bytes, from, to)) {
            if (isBlank(bytes, from, to)) {
              return;
            }
            row.clear();
            defect = JsonParsing.parse(bytes, from, to, row);
          }
          if (defect == null) {
            row.write();
            rows.endRow(number, bytes, from, to);
          } else {
            rows.reject(number, defect, bytes, from, to);
          }
        });
  }

  private static boolean isBlank(byte[] bytes, int from, int to) {
    return JsonScanner.skipSpace(bytes, from, to) == to;
  }
}
