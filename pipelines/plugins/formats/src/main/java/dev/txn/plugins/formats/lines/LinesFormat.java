package dev.txn.plugins.formats.lines;

import com.google.re2j.Matcher;
import dev.txn.api.Plugin;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.rows.Framing;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import dev.txn.plugins.formats.text.InputBuffer;
import dev.txn.plugins.formats.text.LineSplitter;
import dev.txn.plugins.formats.text.TextEncoding;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The format {@code lines}: decodes lines of text, either whole or split into fields by a pattern.
 */
@Plugin(name = "lines", summary = "Lines of text, such as a log.")
public final class LinesFormat implements FormatFactory<LinesFormat.Settings> {
  private static final String COMBINED = "combined";

  /** How lines are read. */
  public record Settings(
      @Doc(
              "`combined` for the access log of Apache and nginx, or a regular expression whose"
                  + " named groups are the fields. Without it, the one column is `line`.")
          @Nullable Regex pattern,
      @Doc(
              "A regular expression for the start of a record. Other lines belong to the record"
                  + " above them.")
          @Nullable Regex recordStart,
      @Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding) {
    public Settings {
      if (pattern != null && !isCombined(pattern) && pattern.groupNames().isEmpty()) {
        throw new SettingException(
            "pattern",
            "\"pattern\" has no named group",
            "write \"combined\", or name each field, as in '^(?<level>\\w+) (?<message>.*)'");
      }
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public List<Column> columns(Settings settings) {
    Regex pattern = settings.pattern();
    if (pattern != null && isCombined(pattern)) {
      return CombinedLogParser.COLUMNS;
    }
    return (pattern == null ? List.of("line") : pattern.groupNames())
        .stream().map(name -> new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR))).toList();
  }

  @Override
  public Format create(Settings settings) {
    return new Format() {
      @Override
      public void decode(InputStream input, RowWriter rows) throws IOException {
        InputBuffer window =
            new InputBuffer(settings.encoding().decode(input, rows.source()), rows);
        LineSplitter.Handler fields = handler(settings, rows);
        LineSplitter.Handler checked =
            (number, bytes, from, to) -> {
              if (Utf8.firstInvalid(bytes, from, to) >= 0) {
                rows.reject(number, settings.encoding().invalidTextReason(), bytes, from, to);
              } else if (settings.pattern() == null || !LineSplitter.isBlank(bytes, from, to)) {
                fields.line(number, bytes, from, to);
              }
            };
        if (settings.recordStart() == null) {
          LineSplitter.of(window).forEach(checked);
        } else {
          new MultiLineRecords(settings.recordStart(), rows).forEach(window, checked);
        }
      }

      @Override
      public Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
        return settings
            .encoding()
            .framing(
                input,
                rows.source(),
                text ->
                    Optional.of(
                        settings.recordStart() == null
                            ? LineSplitter.framing(rows)
                            : new MultiLineRecords(settings.recordStart(), rows)));
      }
    };
  }

  private LineSplitter.Handler handler(Settings settings, RowWriter rows) {
    List<String> names = columns(settings).stream().map(Column::name).toList();
    NamedFields fields = new NamedFields(names, rows);
    Regex pattern = settings.pattern();
    if (pattern == null) {
      return (number, bytes, from, to) -> {
        fields.set(0, bytes, from, to);
        rows.endRow(number, bytes, from, to);
      };
    } else if (isCombined(pattern)) {
      return new CombinedLogParser(fields, rows);
    }
    return (number, bytes, from, to) -> {
      byte[] line = Arrays.copyOfRange(bytes, from, to);
      Matcher match = pattern.pattern().matcher(line);
      if (!match.find()) {
        rows.reject(
            number,
            "the line does not match \"pattern\""
                + (settings.recordStart() == null
                    ? "; if it continues the line above, set \"record_start\""
                    : ""),
            bytes,
            from,
            to);
        return;
      }
      for (int field = 0; field < names.size(); field++) {
        if (match.start(names.get(field)) >= 0) {
          fields.set(field, line, match.start(names.get(field)), match.end(names.get(field)));
        }
      }
      rows.endRow(number, bytes, from, to);
    };
  }

  private static boolean isCombined(Regex pattern) {
    return pattern.pattern().pattern().equals(COMBINED);
  }
}
