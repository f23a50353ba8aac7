package dev.txn.plugins.formats.csv;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The format {@code csv}: decodes CSV as in RFC 4180, with LF, CRLF or CR as the line end. */
@Plugin(name = "csv", summary = "Records of delimited fields, with or without a header.")
public final class CsvFormat implements FormatFactory<CsvFormat.Settings> {
  /** The CSV dialect. A setting that is null is detected for each input. */
  public record Settings(
      @Doc(
              "The character between fields: one ASCII character, or `tab`. By default txn"
                  + " picks a comma, a semicolon, a bar or a tab from each file's header, and a"
                  + " comma if there is no header.")
          @Nullable Delimiter delimiter,
      @Doc(
              "Whether the first record names the fields, as it does by default. If not,"
                  + " fields match columns by position.")
          @Nullable Boolean header,
      @Doc(
              "The number of lines above the header. By default txn takes lines with at most"
                  + " two filled fields for a title, and skips them.")
          @Nullable Integer skip,
      @Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding) {
    public Settings {
      if (skip != null && skip < 0) {
        throw new SettingException("skip", "\"skip\" cannot be negative", "give a number of lines");
      }
    }

    boolean hasHeader() {
      return header == null || header;
    }
  }

  /** One ASCII character. */
  public record Delimiter(byte value) {
    public static Delimiter parse(String text) {
      String one = text.equals("tab") || text.equals("\\t") ? "\t" : text;
      if (one.length() != 1 || one.charAt(0) > 127 || "\"\r\n".contains(one)) {
        throw new IllegalArgumentException("one ASCII character, such as \";\", or the word tab");
      }
      return new Delimiter((byte) one.charAt(0));
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public Format create(Settings settings) {
    return new Format() {
      @Override
      public void decode(InputStream input, RowWriter rows) throws IOException {
        InputBuffer window =
            new InputBuffer(settings.encoding().decode(input, rows.source()), rows);
        CsvDialect dialect = CsvDialect.detect(window, settings, rows);
        CsvRecordReader records = new CsvRecordReader(window, dialect, rows);
        records.skipLines(dialect.skip());
        if (!settings.hasHeader() || records.nextAsHeader()) {
          new CsvRowDecoder(records, settings, rows).writeAll();
        } else if (dialect.skip() > 0 && window.position() > 0) {
          throw new TxnException(
              ErrorCode.MALFORMED_INPUT,
              rows.source() + " has no header after the lines that \"skip\" leaves out",
              "lower \"skip\", or leave it out");
        }
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return settings
            .encoding()
            .framing(input, rows.source(), text -> CsvFraming.of(text, settings, rows));
      }
    };
  }
}
