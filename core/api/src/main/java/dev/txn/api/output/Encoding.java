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

  /** The file name extension, without the dot. */
  public String extension() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** The media type, for HTTP's {@code Content-Type}. */
  public String mediaType() {
    return switch (this) {
      case JSONL -> "application/x-ndjson";
      case CSV -> "text/csv; charset=utf-8";
      case PARQUET -> "application/vnd.apache.parquet";
    };
  }
}
