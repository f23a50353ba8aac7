package dev.txn.plugins.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import org.apache.poi.ss.util.CellReference;

/**
 * A row of a sheet that has at least one value.
 *
 * @param cells from column A up to the last value
 * @param chars the length of all its values. If that is past {@code max_record}, the later cells
 *     are missing
 */
record SheetRow(long number, List<Cell> cells, long chars) {
  Cell cell(int column) {
    return column < cells.size() ? cells.get(column) : Cell.EMPTY;
  }

  List<String> texts() {
    return cells.stream().map(Cell::text).toList();
  }

  /** The row as a reject shows it: its values, with tabs between them. */
  byte[] raw() {
    return String.join("\t", texts()).getBytes(UTF_8);
  }

  /** The cell's name, such as C7. */
  String nameOf(int column) {
    return CellReference.convertNumToColString(column) + number;
  }
}
