package dev.txn.api.output;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an output's rows are laid out in staged files.
 *
 * @param compression null for the encoding's usual one
 * @param partitionBy columns whose values each get a file of their own
 * @param spreadsheetSafe whether CSV puts an apostrophe before text that a spreadsheet would take
 *     for a formula, a number or a date
 * @param keying how rows with the same key are merged; null if the output is not keyed
 */
public record FileLayout(
    @Nullable Compression compression,
    List<String> partitionBy,
    boolean spreadsheetSafe,
    @Nullable Keying keying) {
  /** One file, with no options. */
  public static final FileLayout PLAIN = new FileLayout(null, List.of(), false);

  /** A layout that is not keyed. */
  public FileLayout(
      @Nullable Compression compression, List<String> partitionBy, boolean spreadsheetSafe) {
    this(compression, partitionBy, spreadsheetSafe, null);
  }

  /** One file, with one row for each key unless {@code keying} is null. */
  public static FileLayout keyedBy(@Nullable Keying keying) {
    return new FileLayout(null, List.of(), false, keying);
  }

  /** The chosen compression, or else the encoding's default. */
  public Compression compressionOf(Encoding encoding) {
    return requireNonNullElse(
        compression, encoding == Encoding.PARQUET ? Compression.SNAPPY : Compression.NONE);
  }
}
