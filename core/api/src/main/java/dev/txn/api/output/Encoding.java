package dev.txn.api.output;

import java.util.Locale;

/** The ways that the engine can write rows. */
public enum Encoding {
  /** One JSON object on each line, in UTF-8. */
  JSONL,
  /** A header and commas, in UTF-8. NULL is an empty field, and empty text is two quotes. */
  CSV,
  /** Apache Parquet. */
  PARQUET;

  /** What the name of such a file ends in, after the dot. */
  public String extension() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** What HTTP calls it. */
  public String mediaType() {
    return switch (this) {
      case JSONL -> "application/x-ndjson";
      case CSV -> "text/csv; charset=utf-8";
      case PARQUET -> "application/vnd.apache.parquet";
    };
  }
}
