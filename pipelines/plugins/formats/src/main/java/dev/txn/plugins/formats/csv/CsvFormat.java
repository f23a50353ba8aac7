package dev.txn.plugins.formats.csv;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.formats.table.FooterFilter;
import dev.txn.plugins.formats.table.HeaderFinder;
import dev.txn.plugins.formats.table.TableSettings;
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
              "The character around a field that holds a delimiter or a line end, or `none` if"
                  + " quotes are part of the text. By default it is `\"`, and txn checks for stray"
                  + " quotes.")
          @Nullable SpecialCharacter quote,
      @Doc(
              "The character that makes the next one plain text, or `none`. A backslash works as in"
                  + " a database's text dump.")
          @Default("none")
          SpecialCharacter escape,
      @Doc(TableSettings.HEADER_DOC) @Nullable Boolean header,
      @Doc(
              "The number of lines above the header. By default txn takes lines with at most"
                  + " two filled fields for a title, and skips them.")
          @Nullable Integer skip,
      @Doc(TableSettings.SKIP_AFTER_HEADER_DOC) @Default("0") int skipAfterHeader,
      @Doc(TableSettings.SKIP_FOOTER_DOC) @Default("0") int skipFooter,
      @Doc("Lines that start with this text, such as `\"#\"`, are left out.")
          @Nullable String comment,
      @Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding)
      implements TableSettings {
    public Settings {
      TableSettings.check(header, skip, skipAfterHeader, skipFooter, comment);
      if (delimiter != null
          && (delimiter.value() == escape.value()
              || (quote != null && delimiter.value() == quote.value()))) {
        throw new SettingException(
            "delimiter",
            "the delimiter cannot also be the quote or the escape",
            "give each its own character");
      }
    }

    boolean isQuoteOrEscape(byte character) {
      return character == escape.value() || (quote != null && character == quote.value());
    }
  }

  /** One ASCII character, or none. */
  public record SpecialCharacter(int value) {
    public static SpecialCharacter parse(String text) {
      if (text.equals("none")) {
        return new SpecialCharacter(CsvSyntax.NONE);
      } else if (!text.matches("\\p{Punct}")) {
        throw new IllegalArgumentException(
            "one ASCII punctuation mark, such as \"'\" or \"\\\\\", or the word none");
      }
      return new SpecialCharacter(text.charAt(0));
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
        FooterFilter.write(records -> decodeTable(input, settings, records), settings, rows);
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return settings
            .encoding()
            .framing(input, rows.source(), text -> CsvFraming.of(text, settings, rows));
      }
    };
  }

  private static void decodeTable(InputStream input, Settings settings, RowWriter rows)
      throws IOException {
    InputBuffer window = new InputBuffer(settings.encoding().decode(input, rows.source()), rows);
    CsvDialect.bufferPastComments(window, settings, rows);
    CsvDialect dialect = CsvDialect.detect(window, settings, rows);
    CsvRecordReader records = new CsvRecordReader(window, dialect.syntax(), rows);
    records.skipLines(dialect.skip());
    if (!settings.hasHeader() || records.nextAsHeader()) {
      new CsvRowDecoder(records, dialect, settings, rows).writeAll();
    } else if (dialect.skip() > 0 && window.position() > 0) {
      throw HeaderFinder.noHeaderAfterSkip(rows.source());
    }
  }
}
