package dev.txn.plugins.xlsx;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.RowWriter;
import dev.txn.plugins.formats.table.HeaderFinder;
import dev.txn.plugins.formats.table.SampleRow;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Finds the header among the first rows of a sheet. */
final class SheetHeader {
  private static final Pattern NAME_BY_POSITION = Pattern.compile("column([1-9]\\d{0,3})");

  private SheetHeader() {}

  /** Returns the header, which is one of the rows. There is at least one. */
  static SheetRow find(List<SheetRow> first, XlsxFormat.Settings settings, RowWriter rows) {
    List<SampleRow> named =
        first.stream()
            .map(row -> new SampleRow(row.number(), namesIn(row, rows.columns())))
            .toList();
    return first.get(
        HeaderFinder.byName(named, rows.columns(), settings)
            .orElseGet(() -> HeaderFinder.byShape(shapeOf(first), settings, rows)));
  }

  /**
   * The header's texts. A sheet has no right edge, so they go on as far as a column names a field
   * by its position.
   */
  static List<String> namesIn(SheetRow header, List<Column> columns) {
    int width =
        columns.stream()
            .flatMap(column -> column.from().stream())
            .map(NAME_BY_POSITION::matcher)
            .filter(Matcher::matches)
            .mapToInt(name -> Integer.parseInt(name.group(1)))
            .reduce(header.cells().size(), Math::max);
    return textsOf(header, 0, width);
  }

  /**
   * Gives the rows the shape that they would have in CSV. The table spans the columns from the
   * first with a value to the end of the fullest row, and the rows above that one may be shorter.
   */
  private static List<SampleRow> shapeOf(List<SheetRow> first) {
    SheetRow fullest =
        Collections.max(first, Comparator.comparingLong(row -> filledColumns(row).count()));
    int from = first.stream().flatMapToInt(SheetHeader::filledColumns).min().orElse(0);
    return first.stream()
        .map(
            row -> {
              int to =
                  filledColumns(row.number() < fullest.number() ? row : fullest).max().orElse(from)
                      + 1;
              return new SampleRow(row.number(), textsOf(row, from, to));
            })
        .toList();
  }

  private static IntStream filledColumns(SheetRow row) {
    return IntStream.range(0, row.cells().size()).filter(column -> !row.cell(column).isEmpty());
  }

  private static List<String> textsOf(SheetRow row, int from, int to) {
    return IntStream.range(from, to).mapToObj(column -> row.cell(column).text()).toList();
  }
}
