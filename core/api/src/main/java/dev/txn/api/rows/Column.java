package dev.txn.api.rows;

import java.util.List;

/**
 * A column of the batch.
 *
 * @param name its name in SQL
 * @param type what its values must be
 * @param from the names that its field may have in the source; never empty
 * @param optional whether a source with a header may lack it
 */
public record Column(String name, ColumnType type, List<String> from, boolean optional) {
  /** Copies the names. */
  public Column {
    from = List.copyOf(from);
  }

  /** A required column that has the same name in the source. */
  public Column(String name, ColumnType type) {
    this(name, type, List.of(name), false);
  }
}
