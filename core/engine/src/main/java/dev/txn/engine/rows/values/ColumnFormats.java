package dev.txn.engine.rows.values;

import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.engine.pipeline.Notation;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Sorts out what a column's {@code format} says. In a list, struct or map, a spelling of bytes is
 * for its blobs, and a pattern is for its dates and times.
 */
public final class ColumnFormats {
  private ColumnFormats() {}

  /** Throws {@link IllegalArgumentException}, with the reason, unless the formats suit the type. */
  public static void check(List<String> formats, ColumnType type, Notation notation) {
    Set<String> unused = new LinkedHashSet<>(formats);
    for (ColumnType scalar : type.scalars()) {
      List<String> own = forScalar(formats, scalar);
      own.forEach(unused::remove);
      if (scalar.dataType() != DataType.BLOB) {
        TimePatternParser.check(own, scalar.dataType(), notation);
      } else if (own.size() > 1) {
        throw new IllegalArgumentException("a blob takes only one format");
      }
    }
    if (!unused.isEmpty()) {
      String format = unused.iterator().next();
      throw new IllegalArgumentException(
          "the format \""
              + format
              + "\" is only for "
              + (BlobSpelling.named(format).isPresent()
                  ? "the type blob"
                  : "the types date, time, timestamp, timestamp_ns and timestamptz"));
    }
  }

  /** Those of the formats that are for values of this type. */
  public static List<String> forScalar(List<String> formats, ColumnType type) {
    DataType.Category category = type.dataType().category();
    boolean isTime =
        category == DataType.Category.DATE
            || category == DataType.Category.TIME
            || category == DataType.Category.TIMESTAMP;
    return formats.stream()
        .filter(
            format ->
                BlobSpelling.named(format).isPresent()
                    ? category == DataType.Category.BLOB
                    : isTime)
        .toList();
  }
}
