package dev.txn.engine.rows;

/**
 * Takes a value that a {@link ColumnParser} has read, in the form that its {@link VectorType}
 * names.
 */
abstract class ValueSink {
  abstract void setNumber(int column, long value);

  abstract void setObject(int column, Object value);

  /** Takes text, and does not keep the array. */
  abstract void setText(int column, byte[] utf8, int from, int to);
}
