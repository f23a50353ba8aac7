package dev.txn.plugins.files.output;

import dev.txn.api.output.Compression;
import dev.txn.api.output.Encoding;
import dev.txn.api.settings.SettingException;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The settings that say how output files are written, whether to a folder or to a bucket. */
public interface FileFormatSettings {
  String FORMAT_DOC = "jsonl, csv or parquet.";
  String COMPRESSION_DOC = "none, gzip or zstd; for Parquet also snappy, which is its default.";
  String PARTITION_DOC = "Columns whose values each get a folder, such as day=2026-01-31.";
  String SPREADSHEET_DOC =
      "Puts ' before CSV text that a spreadsheet would take for a formula or a number.";

  Encoding format();

  @Nullable Compression compression();

  @Nullable List<String> partitionBy();

  boolean spreadsheetSafe();

  /**
   * Rejects settings that contradict each other. The constructors of the settings records call
   * this.
   */
  static void requireConsistent(
      Encoding format,
      @Nullable Compression compression,
      @Nullable List<String> partitionBy,
      boolean spreadsheetSafe) {
    if (compression == Compression.SNAPPY && format != Encoding.PARQUET) {
      throw new SettingException("compression", "snappy is only for Parquet", "use gzip or zstd");
    } else if (spreadsheetSafe && format != Encoding.CSV) {
      throw new SettingException(
          "spreadsheet_safe",
          "\"spreadsheet_safe\" is only for CSV",
          "set \"format: csv\", or leave it out");
    } else if (partitionBy != null
        && partitionBy.stream().map(name -> name.toLowerCase(Locale.ROOT)).distinct().count()
            < partitionBy.size()) {
      throw new SettingException(
          "partition_by", "\"partition_by\" names a column twice", "name each once");
    }
  }
}
