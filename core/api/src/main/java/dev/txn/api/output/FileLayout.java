package dev.txn.api.output;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How an output's rows are laid out in staged files.
 *
 * @param compression null for the encoding's usual one
 * @param partitionBy columns whose values each get a file of their own
 * @param spreadsheetSafe whether CSV marks text that a spreadsheet would take for something else
 */
public record FileLayout(
    @Nullable Compression compression, List<String> partitionBy, boolean spreadsheetSafe) {
  /** One file, with no options. */
  public static final FileLayout PLAIN = new FileLayout(null, List.of(), false);

  /** The compression that applies. */
  public Compression compressionOf(Encoding encoding) {
    return requireNonNullElse(
        compression, encoding == Encoding.PARQUET ? Compression.SNAPPY : Compression.NONE);
  }
}
