package dev.txn.api.output;

/** The ways that the engine can compress files of rows. */
public enum Compression {
  NONE,
  GZIP,
  ZSTD,
  /** For Parquet only. */
  SNAPPY
}
