package dev.txn.plugins.jdbc.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.TxnException;
import dev.txn.api.io.PiecewiseInputStream;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.source.ByteInput;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * Streams the rows of one transaction as JSON Lines, so that the engine digests, keeps and decodes
 * them like any other input.
 */
final class RowsInput implements ByteInput {
  private static final int DECIMAL_DIGITS = 38;
  private static final Pattern JSON_NUMBER =
      Pattern.compile("-?(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:[eE][-+]?\\d++)?");

  private final SourceQuery source;
  private final TableRows planned;
  private long rows;

  RowsInput(SourceQuery query, TableRows planned) {
    this.source = query;
    this.planned = planned;
  }

  /**
   * Returns the columns that have a declared type. A decimal that may not fit txn's decimal type
   * stays text.
   */
  static List<Column> columnsOf(SourceQuery query) {
    return query.columns().stream()
        .filter(column -> column.kind() != TableColumn.Kind.ANY)
        .map(column -> new Column(column.name(), typeOf(column)))
        .toList();
  }

  @Override
  public String name() {
    return source.name();
  }

  @Override
  public List<Column> columns() {
    return columnsOf(source);
  }

  /** Returns the number of rows read so far. */
  long rows() {
    return rows;
  }

  @Override
  public InputStream open() {
    return new Lines();
  }

  private static ColumnType typeOf(TableColumn column) {
    if (column.kind() == TableColumn.Kind.DECIMAL
        && column.scale() >= 0
        && column.precision() <= DECIMAL_DIGITS
        && column.scale() <= column.precision()) {
      return new ColumnType(ColumnType.Kind.DECIMAL, column.precision(), column.scale());
    }
    return ColumnType.of(
        switch (column.kind()) {
          case BOOLEAN -> ColumnType.Kind.BOOLEAN;
          case INTEGER ->
              column.typeName().matches("bigint unsigned|bit")
                  ? ColumnType.Kind.HUGEINT
                  : ColumnType.Kind.BIGINT;
          case FLOAT -> ColumnType.Kind.DOUBLE;
          case DATE -> ColumnType.Kind.DATE;
          case TIMESTAMP -> ColumnType.Kind.TIMESTAMP;
          case TIMESTAMPTZ -> ColumnType.Kind.TIMESTAMPTZ;
          case JSON, ARRAY -> ColumnType.Kind.JSON;
          default -> ColumnType.Kind.VARCHAR;
        });
  }

  private static StringBuilder quoted(String text, StringBuilder into) {
    JsonStringEncoder.getInstance().quoteAsString(text, into.append('"'));
    return into.append('"');
  }

  private final class Lines extends PiecewiseInputStream {
    private final JdbcConnection database = source.database();
    private final List<TableColumn> columns = source.columns();
    private final List<String> names =
        columns.stream()
            .map(column -> quoted(column.name(), new StringBuilder()).append(':').toString())
            .toList();
    private final int[] order = source.order().stream().mapToInt(columns::indexOf).toArray();
    private final @Nullable NumberSet listed =
        planned.listed() == null ? null : NumberSet.parse(planned.listed());
    private final Iterator<TableRows.Range> ranges = planned.ranges().iterator();
    private @Nullable PreparedStatement statement;
    private @Nullable ResultSet result;

    /** The first failure. Later reads throw it again, instead of reporting a closed connection. */
    private @Nullable TxnException failure;

    @Override
    protected byte @Nullable [] nextPiece() throws IOException {
      if (Thread.currentThread().isInterrupted()) {
        throw new InterruptedIOException("the attempt was ended");
      } else if (failure != null) {
        throw failure;
      }
      try {
        while (result == null || !result.next()) {
          if (statement != null) {
            statement.close();
            statement = null;
          }
          if (!ranges.hasNext()) {
            database.connection().commit();
            return null;
          }
          TableRows.Range range = ranges.next();
          statement =
              source.select(
                  columns,
                  source
                      .comparePosition(range.first(), '>', true)
                      .and(source.comparePosition(range.last(), '<', true))
                      .and(source.positionNotNull()),
                  false,
                  0);
          result = statement.executeQuery();
        }
        return lineOf(result);
      } catch (SQLException e) {
        failure = database.closeAndTranslate(e, false);
        throw failure;
      }
    }

    @Override
    public void close() {
      if (statement != null) {
        // Abort, since closing a result set would first read it to its end.
        database.abort();
        database.close();
      }
    }

    private byte[] lineOf(ResultSet row) throws SQLException {
      @Nullable String[] values = new String[columns.size()];
      for (int i = 0; i < values.length; i++) {
        values[i] = database.types().read(row, i + 1, columns.get(i));
      }
      if (listed != null
          && !listed.contains(
              source.rowId(
                  IntStream.of(order).mapToObj(i -> requireNonNull(values[i])).toList()))) {
        return new byte[0];
      }
      rows++;
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < values.length; i++) {
        append(
            values[i],
            columns.get(i),
            row,
            i + 1,
            line.append(i == 0 ? '{' : ',').append(names.get(i)));
      }
      return line.append("}\n").toString().getBytes(UTF_8);
    }

    private void append(
        @Nullable String value, TableColumn column, ResultSet row, int index, StringBuilder line)
        throws SQLException {
      boolean isBare =
          value == null
              || switch (column.kind()) {
                case JSON, ARRAY -> true;
                case BOOLEAN -> value.equals("true") || value.equals("false");
                case INTEGER, DECIMAL, FLOAT -> JSON_NUMBER.matcher(value).matches();
                case ANY ->
                    row.getObject(index) instanceof Number && JSON_NUMBER.matcher(value).matches();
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
