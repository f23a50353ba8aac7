package dev.txn.api.rows;

import java.util.List;

/**
 * A column of the batch.
 *
 * @param name its name in SQL
 * @param type what its values must be
 * @param from the names that its field may have in the source, best first; never empty
 * @param optional whether a source with a header may lack it
 * @param format strptime patterns for a date or time; none for ISO 8601
 * @param guessed whether txn guessed the type, in which case a value that the type would write back
 *     differently is bad
 */
public record Column(
    String name,
    ColumnType type,
    List<String> from,
    boolean optional,
    List<String> format,
    boolean guessed) {
  /** Copies the lists. */
  public Column {
    from = List.copyOf(from);
    format = List.copyOf(format);
  }

  /** A declared column without patterns. */
  public Column(String name, ColumnType type, List<String> from, boolean optional) {
    this(name, type, from, optional, List.of(), false);
  }

  /** A required column that has the same name in the source. */
  public Column(String name, ColumnType type) {
    this(name, type, List.of(name), false);
  }
}
