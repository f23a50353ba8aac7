package dev.txn.plugins.formats.logfmt;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** The format {@code logfmt}: decodes lines of {@code key=value} pairs. */
@Plugin(name = "logfmt", summary = "Log lines of key=value pairs.")
public final class LogfmtFormat implements FormatFactory<LogfmtFormat.Settings> {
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
        LineSplitter.of(new InputBuffer(encoding.decode(input, rows.source()), rows))
            .forEach(new LogfmtRowDecoder(rows, encoding));
      }

      @Override
      public void decodeSlice(InputStream input, RowWriter rows) throws IOException {
        LineSplitter.endedByLf(new InputBuffer(encoding.decode(input, rows.source()), rows))
            .forEach(new LogfmtRowDecoder(rows, encoding));
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return encoding.framing(
            input, rows.source(), text -> Optional.of(LineSplitter.framing(rows)));
      }
    };
  }
}
