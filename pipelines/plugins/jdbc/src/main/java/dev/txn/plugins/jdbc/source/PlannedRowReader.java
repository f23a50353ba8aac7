package dev.txn.plugins.jdbc.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.TxnException;
import dev.txn.api.source.Collector;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Reads the rows of one transaction from the database, one after another, with each value as text.
 */
final class PlannedRowReader implements AutoCloseable {
  private final SourceQuery source;
  private final JdbcConnection database;
  private final List<TableColumn> columns;
  private final int[] order;
  private final @Nullable NumberSet listed;
  private final Iterator<SourceQuery.Condition> ranges;
  private final @Nullable String[] values;
  private @Nullable PreparedStatement statement;
  private @Nullable ResultSet result;
  private long count;

  /** The first failure. Later reads throw it again, instead of reporting a closed connection. */
  private @Nullable TxnException failure;

  PlannedRowReader(SourceQuery source, TableRows planned) {
    this(
        source,
        planned.ranges().stream()
            .map(
                range ->
                    source
                        .comparePosition(range.first(), '>', true)
                        .and(source.comparePosition(range.last(), '<', true))
                        .and(source.positionNotNull()))
            .toList(),
        planned.listed());
  }

  /** Reads every row, as a resync does. */
  PlannedRowReader(SourceQuery source) {
    this(source, List.of(new SourceQuery.Condition("1 = 1", List.of())), null);
  }

  private PlannedRowReader(
      SourceQuery source, List<SourceQuery.Condition> ranges, @Nullable String listed) {
    this.source = source;
    this.database = source.database();
    this.columns = source.columns();
    this.order = source.order().stream().mapToInt(columns::indexOf).toArray();
    this.listed = listed == null ? null : NumberSet.parse(listed);
    this.ranges = ranges.iterator();
    this.values = new String[columns.size()];
  }

  /** Passes all the rows to the collector, closes this reader, and returns their number. */
  long emit(boolean isTyped, Collector collector) throws IOException {
    try (this) {
      if (isTyped && TypedRows.canGive(source)) {
        TypedRows.emit(source, this, collector);
      } else {
        collector.collect(new RowsInput(source, this));
      }
      return count;
    }
  }

  /** Moves to the next row, and returns whether there is one. */
  boolean next() throws IOException {
    try {
      while (nextInRanges()) {
        if (listed == null
            || listed.contains(
                source.rowId(
                    IntStream.of(order).mapToObj(i -> requireNonNull(values[i])).toList()))) {
          count++;
          return true;
        }
      }
      database.commit();
      return false;
    } catch (SQLException e) {
      throw fail(e);
    }
  }

  @Nullable String value(int column) {
    return values[column];
  }

  /** Whether the database holds this value as a number, for a column that has no type. */
  boolean isNumber(int column) {
    try {
      return requireNonNull(result).getObject(column + 1) instanceof Number;
    } catch (SQLException e) {
      throw fail(e);
    }
  }

  /** The number of rows so far. */
  long count() {
    return count;
  }

  @Override
  public void close() {
    if (statement != null) {
      // Abort, since closing a result set would first read it to its end.
      database.abort();
      database.close();
      statement = null;
    }
  }

  private boolean nextInRanges() throws IOException, SQLException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("the attempt was ended");
    } else if (failure != null) {
      throw failure;
    }
    while (result == null || !result.next()) {
      if (statement != null) {
        statement.close();
        statement = null;
      }
      if (!ranges.hasNext()) {
        return false;
      }
      statement = source.select(columns, ranges.next(), false, 0);
      result = statement.executeQuery();
    }
    for (int i = 0; i < values.length; i++) {
      values[i] = database.types().read(result, i + 1, columns.get(i));
    }
    return true;
  }

  private TxnException fail(SQLException e) {
    failure = database.closeAndTranslate(e, false);
    return failure;
  }
}
