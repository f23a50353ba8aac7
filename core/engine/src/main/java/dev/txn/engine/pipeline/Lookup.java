package dev.txn.engine.pipeline;

import dev.txn.api.rows.Format;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * A small file that SQL can join, under {@code name}.
 *
 * @param label the file's path from the pipeline's folder, for messages
 * @param format null for Parquet
 */
public record Lookup(
    String name,
    Path file,
    String label,
    @Nullable Format format,
    ColumnRules columns,
    FilePosition place) {
  @Override
  public String toString() {
    return "lookup \"" + name + "\"";
  }
}
