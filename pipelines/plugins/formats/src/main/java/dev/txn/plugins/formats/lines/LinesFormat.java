package dev.txn.plugins.formats.lines;

import static java.util.Objects.requireNonNullElse;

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
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The format {@code lines}: decodes lines of text, either whole or split into fields by a pattern.
 */
@Plugin(name = "lines", summary = "Lines of text, such as a log.")
public final class LinesFormat implements FormatFactory<LinesFormat.Settings> {

  /** How lines are read. */
  public record Settings(
      @Doc(
              "`combined`, `common` or `vhost_combined` for the access logs of Apache and nginx,"
                  + " `syslog`, or a regular expression whose named groups are the fields. Without"
                  + " it, the one column is `line`.")
          @Nullable Regex pattern,
      @Doc("Names for the fields that follow the usual ones in an access log, in their order.")
          @Nullable List<String> trailingFields,
      @Doc(
              "A regular expression for the start of a record. Other lines belong to the record"
                  + " above them.")
          @Nullable Regex recordStart,
      @Doc(TextEncoding.DOC) @Default("utf-8") TextEncoding encoding) {
    public Settings {
      if (pattern != null && NamedPattern.of(pattern).isEmpty() && pattern.groupNames().isEmpty()) {
        throw new SettingException(
            "pattern",
            "\"pattern\" has no named group",
            "write combined, common, vhost_combined or syslog, or name each field, as in"
                + " '^(?<level>\\w+) (?<message>.*)'");
      }
      if (trailingFields != null) {
        checkTrailingFields(pattern, trailingFields);
      }
    }

    List<String> trailing() {
      return requireNonNullElse(trailingFields, List.of());
    }
  }

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public List<Column> columns(Settings settings) {
    Regex pattern = settings.pattern();
    NamedPattern named = NamedPattern.of(pattern).orElse(null);
    if (named != null) {
      return named == NamedPattern.SYSLOG
          ? List.of()
          : AccessLogParser.columns(named, settings.trailing());
    }
    return (pattern == null ? List.of("line") : pattern.groupNames())
        .stream().map(name -> new Column(name, ColumnType.of(ColumnType.Kind.VARCHAR))).toList();
  }

  @Override
  public List<String> fields(Settings settings) {
    return NamedPattern.of(settings.pattern()).orElse(null) == NamedPattern.SYSLOG
        ? SyslogParser.FIELDS
        : FormatFactory.super.fields(settings);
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
    NamedPattern named = NamedPattern.of(settings.pattern()).orElse(null);
    if (named != null) {
      return named == NamedPattern.SYSLOG
          ? new SyslogParser(rows)
          : new AccessLogParser(named, settings.trailing(), rows);
    }
    if (settings.pattern() != null) {
      return new PatternParser(
          settings.pattern(),
          settings.recordStart() == null
              ? "; if it continues the line above, set \"record_start\""
              : "",
          rows);
    }
    NamedFields fields = new NamedFields(List.of("line"), rows);
    return (number, bytes, from, to) -> {
      fields.set(0, bytes, from, to);
      rows.endRow(number, bytes, from, to);
    };
  }

  private static void checkTrailingFields(@Nullable Regex pattern, List<String> names) {
    NamedPattern form =
        NamedPattern.of(pattern)
            .filter(named -> named != NamedPattern.SYSLOG)
            .orElseThrow(
                () ->
                    new SettingException(
                        "trailing_fields",
                        "\"trailing_fields\" is only for access logs",
                        "set \"pattern\" to combined, common or vhost_combined, or leave it out"));
    Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    for (Column column : AccessLogParser.columns(form, names)) {
      if (column.name().isEmpty() || column.name().indexOf(0) >= 0 || !taken.add(column.name())) {
        throw new SettingException(
            "trailing_fields",
            "each field needs a name of its own, and \"" + column.name() + "\" is not one",
            "choose another name");
      }
    }
  }
}
