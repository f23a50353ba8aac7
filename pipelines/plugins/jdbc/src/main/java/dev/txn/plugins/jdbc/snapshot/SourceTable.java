package dev.txn.plugins.jdbc.snapshot;

import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What the catalog says about a source table.
 *
 * @param key the primary key, or else a unique index on columns that cannot be NULL; or empty
 * @param indexed the columns that come first in some index
 * @param parents the {@link TableEntry#id} of each table that a foreign key refers to
 */
public record SourceTable(
    TableEntry entry,
    List<SourceColumn> columns,
    List<String> key,
    Set<String> indexed,
    Set<List<String>> parents) {
  /** Finds the column with exactly this name, or else with this name in another case. */
  public Optional<SourceColumn> column(String name) {
    return columns.stream()
        .filter(column -> column.name().equals(name))
        .findFirst()
        .or(
            () ->
                columns.stream()
                    .filter(column -> column.name().equalsIgnoreCase(name))
                    .findFirst());
  }

  public List<String> columnNames() {
    return columns.stream().map(SourceColumn::name).toList();
  }

  public String stream() {
    return entry.stream();
  }
}
