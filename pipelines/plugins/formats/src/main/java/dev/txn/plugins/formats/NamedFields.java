package dev.txn.plugins.formats;

import dev.txn.api.rows.RowWriter;
import java.util.List;
import java.util.stream.IntStream;

/** Sends a format's fixed fields to the columns that name them. */
final class NamedFields {
  private final RowWriter rows;
  private final int[][] columnsOfField;

  NamedFields(List<String> names, RowWriter rows) {
    this.rows = rows;
    List<String> chosen =
        rows.columns().stream()
            .map(column -> column.from().stream().filter(names::contains).findFirst().orElse(""))
            .toList();
    columnsOfField =
        names.stream()
            .map(
                name ->
                    IntStream.range(0, chosen.size())
                        .filter(column -> chosen.get(column).equals(name))
                        .toArray())
            .toArray(int[][]::new);
  }

  void set(int field, byte[] bytes, int from, int to) {
    for (int column : columnsOfField[field]) {
      rows.setText(column, bytes, from, to);
    }
  }
}
