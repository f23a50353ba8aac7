package dev.txn.engine.rows;

import dev.txn.api.rows.Column;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Holds up to {@link #CAPACITY} rows in columnar form, with only the columns that the SQL reads.
 * Each column's {@link VectorType} says how its values are held.
 */
public final class Chunk extends ValueSink {
  /** The size of DuckDB's vectors. */
  public static final int CAPACITY = 2048;

  private final long[][] numbers;
  private final boolean[][] hasNumber;
  private final Object[][] objects;
  private int rows;
  private long textBytes;

  Chunk(List<Column> columns, BitSet read) {
    numbers = new long[columns.size()][];
    hasNumber = new boolean[columns.size()][];
    objects = new Object[columns.size()][];
    for (int column = read.nextSetBit(0); column >= 0; column = read.nextSetBit(column + 1)) {
      switch (VectorType.of(columns.get(column).type())) {
        case TEXT -> objects[column] = new byte[CAPACITY][];
        case HUGEINT, DECIMAL -> objects[column] = new Object[CAPACITY];
        case BOOLEAN, INT, LONG, DOUBLE -> {
          numbers[column] = new long[CAPACITY];
          hasNumber[column] = new boolean[CAPACITY];
        }
      }
    }
  }

  public int rows() {
    return rows;
  }

  public boolean isNull(int column, int row) {
    return objects[column] != null ? objects[column][row] == null : !hasNumber[column][row];
  }

  public long number(int column, int row) {
    return numbers[column][row];
  }

  public Object object(int column, int row) {
    return objects[column][row];
  }

  /** All values of a text column, with null for NULL. */
  public byte[][] texts(int column) {
    byte[][] texts = (byte[][]) objects[column];
    return rows == CAPACITY ? texts : Arrays.copyOf(texts, rows);
  }

  /** The size of all texts so far. */
  long textBytes() {
    return textBytes;
  }

  @Override
  void setText(int column, byte[] utf8, int from, int to) {
    if (objects[column] != null) {
      objects[column][rows] = Arrays.copyOfRange(utf8, from, to);
      textBytes += to - from;
    }
  }

  @Override
  void setNumber(int column, long value) {
    if (numbers[column] != null) {
      numbers[column][rows] = value;
      hasNumber[column][rows] = true;
    }
  }

  @Override
  void setObject(int column, Object value) {
    if (objects[column] != null) {
      objects[column][rows] = value;
    }
  }

  void endRow() {
    rows++;
  }

  @SuppressWarnings("NullAway")
  void clearRow() {
    for (int column = 0; column < objects.length; column++) {
      if (objects[column] != null) {
        objects[column][rows] = null;
      } else if (hasNumber[column] != null) {
        hasNumber[column][rows] = false;
      }
    }
  }
}
