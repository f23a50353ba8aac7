package dev.txn.engine.rows;

import dev.txn.api.rows.ColumnType;

/**
 * Says how a {@link Chunk} holds a column's values, which is also how they are passed to DuckDB.
 */
public enum VectorType {
  /** A long that is 0 or 1. */
  BOOLEAN,
  /** A long that fits in 32 bits. A date is its days since 1970. */
  INT,
  /** A long. A timestamp is its microseconds since 1970. */
  LONG,
  /** A long with the bits of a double. */
  DOUBLE,
  /** A {@code BigInteger}. */
  HUGEINT,
  /** A {@code BigDecimal}. */
  DECIMAL,
  /** A byte array of UTF-8. */
  TEXT;

  public static VectorType of(ColumnType type) {
    return switch (type.kind()) {
      case BOOLEAN -> BOOLEAN;
      case INTEGER, DATE -> INT;
      case BIGINT, TIMESTAMP, TIMESTAMPTZ -> LONG;
      case DOUBLE -> DOUBLE;
      case HUGEINT -> HUGEINT;
      case DECIMAL -> DECIMAL;
      case VARCHAR, JSON -> TEXT;
      case NATIVE -> throw new IllegalStateException("only Parquet has native types");
    };
  }
}
