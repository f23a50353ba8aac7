package dev.txn.plugins.formats;

import dev.txn.api.Plugin;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.FormatFactory;
import dev.txn.api.settings.Doc;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Lines of text, whole or taken apart by a pattern. */
@Plugin(name = "lines", summary = "Lines of text, such as a log.")
public final class LinesFormat implements FormatFactory<LinesFormat.Settings> {
  /** The patterns that are built in. */
  public enum LinePattern {
    COMBINED
  }

  /** How lines are read. */
  public record Settings(
      @Doc("\"combined\" for the access log of Apache and nginx.") @Nullable LinePattern pattern) {}

  @Override
  public Class<Settings> settings() {
    return Settings.class;
  }

  @Override
  public List<Column> columns(Settings settings) {
    return settings.pattern() == null
        ? List.of(new Column("line", ColumnType.of(ColumnType.Kind.VARCHAR)))
        : CombinedLog.COLUMNS;
  }

  @Override
  public Format create(Settings settings) {
    return (input, rows) -> {
      NamedFields fields =
          new NamedFields(columns(settings).stream().map(Column::name).toList(), rows);
      Lines.forEach(
          input,
          rows,
          settings.pattern() != null
              ? new CombinedLog(fields, rows)
              : (number, bytes, from, to) -> {
                fields.set(0, bytes, from, to);
                rows.endRow(number, bytes, from, to);
              });
    };
  }
}
