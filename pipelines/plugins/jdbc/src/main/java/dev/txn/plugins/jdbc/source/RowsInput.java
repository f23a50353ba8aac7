package dev.txn.plugins.jdbc.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.source.ByteInput;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * Streams the rows of one transaction as JSON Lines. This is the form of the transactions that txn
 * 0.1.0 planned, and of the tables that {@link TypedRows} cannot give. Digests hold these bytes, so
 * they must never change.
 */
final class RowsInput implements ByteInput {

  private static final Pattern JSON_NUMBER =
      Pattern.compile("-?(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:[eE][-+]?\\d++)?");

  private final SourceQuery source;
  private final PlannedRowReader reader;

  RowsInput(SourceQuery source, PlannedRowReader reader) {
    this.source = source;
    this.reader = reader;
  }

  @Override
  public String name() {
    return source.name();
  }

  @Override
  public List<Column> columns() {
    return TypedRows.columnsOf(source);
  }

  @Override
  public InputStream open() {
    return new Lines();
  }

  private static StringBuilder quoted(String text, StringBuilder into) {
    JsonStringEncoder.getInstance().quoteAsString(text, into.append('"'));
    return into.append('"');
  }

  private final class Lines extends PiecewiseInputStream {
    private final List<TableColumn> columns = source.columns();
    private final List<String> names =
        columns.stream()
            .map(column -> quoted(column.name(), new StringBuilder()).append(':').toString())
            .toList();

    @Override
    protected byte @Nullable [] nextPiece() throws IOException {
      if (!reader.next()) {
        return null;
      }
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < columns.size(); i++) {
        append(i, line.append(i == 0 ? '{' : ',').append(names.get(i)));
      }
      return line.append("}\n").toString().getBytes(UTF_8);
    }

    private void append(int column, StringBuilder line) {
      String value = reader.value(column);
      boolean isBare =
          value == null
              || switch (columns.get(column).kind()) {
                case JSON, ARRAY -> true;
                case BOOLEAN -> value.equals("true") || value.equals("false");
                case INTEGER, DECIMAL, FLOAT -> JSON_NUMBER.matcher(value).matches();
                case ANY -> reader.isNumber(column) && JSON_NUMBER.matcher(value).matches();
                default -> false;
              };
      if (isBare) {
        // In valid JSON a line break can only be white space between tokens.
        line.append(String.valueOf(value).replace('\n', ' ').replace('\r', ' '));
      } else {
        quoted(requireNonNull(value), line);
      }
    }
  }
}
