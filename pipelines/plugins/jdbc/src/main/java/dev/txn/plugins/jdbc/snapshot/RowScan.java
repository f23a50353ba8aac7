package dev.txn.plugins.jdbc.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.plugins.jdbc.sql.JdbcConnection;
import java.sql.SQLException;

/**
 * The rows of one query, one at a time, with each value as UTF-8 text. Closing a scan before its
 * end aborts its connection, since a driver would first read all the other rows.
 */
public abstract class RowScan implements AutoCloseable {
  /** The start of a value that is NULL. */
  static final int NULL = -1;

  final int[] starts;
  final int[] ends;
  byte[] bytes = new byte[0];
  private final JdbcConnection database;
  private boolean hasEnded;

  RowScan(JdbcConnection database, int columns) {
    this.database = database;
    this.starts = new int[columns];
    this.ends = new int[columns];
  }

  /** Moves to the next row, and returns whether there is one. */
  public final boolean next() throws SQLException {
    hasEnded = hasEnded || !readRow();
    return !hasEnded;
  }

  abstract boolean readRow() throws SQLException;

  /** Returns SQL for a value of this row that is not NULL, which compares as that value does. */
  public abstract String literal(int column) throws SQLException;

  /** The array that holds this row's values. */
  public final byte[] bytes() {
    return bytes;
  }

  public final boolean isNull(int column) {
    return starts[column] == NULL;
  }

  public final int start(int column) {
    return starts[column];
  }

  public final int end(int column) {
    return ends[column];
  }

  /** Returns a value that is not NULL. */
  public final String text(int column) {
    return new String(bytes, starts[column], ends[column] - starts[column], UTF_8);
  }

  @Override
  public final void close() {
    if (!hasEnded) {
      database.abort();
    }
  }
}
