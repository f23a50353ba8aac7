package dev.txn.plugins.formats;

import dev.txn.api.Plugin;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import java.io.IOException;
import java.io.InputStream;

/** CSV as in RFC 4180, with any of the three line ends. */
@Plugin(name = "csv", summary = "Records of delimited fields, with or without a header.")
public final class CsvFormat implements FormatFactory<CsvFormat.Settings> {
  /** The dialect. */
  public record Settings(
      @Doc("The character between fields.") @Default(",") Delimiter delimiter,
      @Doc("Whether the first record names the fields. If not, they match by position.")
          @Default("true")
          boolean header,
      @Doc("How many lines to pass over at the top of each input.") @Default("0") int skip) {
    public Settings {
      if (skip < 0) {
        throw new SettingException("skip", "\"skip\" cannot be negative", "give a number of lines");
      }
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
    return (input, rows) -> decode(input, rows, settings);
  }

  private static void decode(InputStream input, RowWriter rows, Settings settings)
      throws IOException {
    CsvRecords records =
        new CsvRecords(new Window(input, rows), settings.delimiter().value(), rows);
    records.skipLines(settings.skip());
    if (settings.header() && !records.nextAsHeader()) {
      return;
    }
    CsvLayout layout =
        settings.header()
            ? CsvLayout.byName(records.texts(), rows)
            : CsvLayout.byPosition(rows.columns());
    boolean[] isVarchar = new boolean[rows.columns().size()];
    for (int column = 0; column < isVarchar.length; column++) {
      isVarchar[column] = rows.columns().get(column).type().kind() == ColumnType.Kind.VARCHAR;
    }
    while (records.next()) {
      String defect =
          records.isUtf8() ? layout.defectOf(records.fields()) : "the record is not valid UTF-8";
      if (defect != null) {
        records.reject(defect);
        continue;
      }
      for (int column = 0; column < isVarchar.length; column++) {
        int field = layout.fieldOf(column);
        // Two quotes are the empty text, which only varchar can hold. Elsewhere they are no value.
        if (field < records.fields()
            && (!records.isEmpty(field) || (isVarchar[column] && records.isQuoted(field)))) {
          records.write(field, column);
        }
      }
      records.endRow();
    }
  }
}
