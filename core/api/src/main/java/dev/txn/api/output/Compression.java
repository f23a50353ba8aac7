package dev.txn.api.output;

/** The ways that the engine can pack rows. */
public enum Compression {
  NONE,
  GZIP,
  ZSTD,
  /** For Parquet only. */
  SNAPPY
}
