package dev.txn.plugins.xlsx;

import dev.txn.api.ErrorCode;
import dev.txn.api.Plugin;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.plugins.formats.table.FooterFilter;
import dev.txn.plugins.formats.table.TableSettings;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The format {@code xlsx}: reads one sheet of an Excel workbook, row by row. */
@Plugin(name = "xlsx", summary = "The rows of one sheet of an Excel workbook.")
public final class XlsxFormat implements FormatFactory<XlsxFormat.Settings> {
  /** Which sheet to read, and which of its rows. */
  public record Settings(
      @Doc(
              "The sheet's name. If no sheet has that name: its position from 1, a glob such as"
                  + " `Sales*`, or `\"!Notes\"` for any other sheet. By default txn reads the only"
                  + " sheet that has rows.")
          @Nullable String sheet,
      @Doc(TableSettings.HEADER_DOC) @Nullable Boolean header,
      @Doc(
              "The number of rows above the header. By default txn takes rows with at most two"
                  + " filled cells for a title, and skips them.")
          @Nullable Integer skip,
      @Doc(TableSettings.SKIP_AFTER_HEADER_DOC) @Default("0") int skipAfterHeader,
      @Doc(TableSettings.SKIP_FOOTER_DOC) @Default("0") int skipFooter,
      @Doc("Rows whose cell in column A starts with this text are left out.")
          @Nullable String comment)
      implements TableSettings {
    public Settings {
      TableSettings.check(header, skip, skipAfterHeader, skipFooter, comment);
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
        // An empty file has no rows in any format, and may stand in for one that is gone.
        PushbackInputStream bytes = new PushbackInputStream(input);
        int first = bytes.read();
        if (first >= 0) {
          bytes.unread(first);
          FooterFilter.write(
              records -> SheetDecoder.decode(bytes, settings, records), settings, rows);
        }
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) {
        throw new TxnException(
            ErrorCode.INVALID_PIPELINE,
            "a workbook cannot be read while it grows",
            "read whole files with the coordinator \"files\"");
      }
    };
  }
}
