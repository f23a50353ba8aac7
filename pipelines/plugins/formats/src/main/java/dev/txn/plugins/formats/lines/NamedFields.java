package dev.txn.plugins.formats.lines;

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
      // An empty field is the empty string, which only varchar and blob can hold. For other types
      // it is NULL.
      if (to > from || rows.columns().get(column).type().dataType().canBeEmpty()) {
        rows.setText(column, bytes, from, to);
      }
    }
  }

  /** Sets a value that the parser has put into its plain form, such as a time in ISO 8601. */
  void setTyped(int field, byte[] text) {
    for (int column : columnsOfField[field]) {
      rows.setTyped(column, text, 0, text.length);
    }
  }

  boolean hasColumn(int field) {
    return columnsOfField[field].length > 0;
  }
}
