package dev.txn.cli.text;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import org.jline.utils.AttributedString;

/** Lays rows out in columns that fit a terminal. */
public final class TextTable {
  private static final String GAP = "  ";
  private static final int MIN_COLUMN_WIDTH = 10;

  private final List<List<String>> rows = new ArrayList<>();
  private final IntPredicate isNumeric;

  /** The first row is the header. */
  public TextTable(List<List<String>> rows, IntPredicate isNumeric) {
    rows.forEach(row -> this.rows.add(row.stream().map(TextFormat::escapeControls).toList()));
    this.isNumeric = isNumeric;
  }

  /**
   * Returns the table's lines. The widest text columns are truncated until the table fits. Numbers
   * are never truncated, since part of a number reads as another number. If the table still does
   * not fit, each row is shown as a list.
   */
  public List<String> lines(int room) {
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(
                i ->
                    Math.min(
                        room + 1,
                        rows.stream().mapToInt(row -> widthOf(row.get(i))).max().orElse(0)))
            .toArray();
    for (int excess = IntStream.of(widths).sum() + GAP.length() * (widths.length - 1) - room;
        excess > 0;
        excess--) {
      Optional<Integer> widest =
          IntStream.range(0, widths.length)
              .filter(i -> !isNumeric.test(i) && widths[i] > MIN_COLUMN_WIDTH)
              .boxed()
              .max(Comparator.comparingInt(i -> widths[i]));
      if (widest.isEmpty()) {
        return asLists();
      }
      widths[widest.get()]--;
    }
    return rows.stream()
        .map(
            row ->
                IntStream.range(0, widths.length)
                    .mapToObj(
                        i -> padded(truncate(row.get(i), widths[i]), widths[i], isNumeric.test(i)))
                    .collect(joining(GAP))
                    .stripTrailing())
        .toList();
  }

  /** Shows each row as a list of names and whole values, which the terminal wraps. */
  private List<String> asLists() {
    List<String> header = rows.get(0);
    int width = header.stream().mapToInt(TextTable::widthOf).max().orElse(0);
    List<String> lines = new ArrayList<>();
    for (int row = 1; row < rows.size(); row++) {
      lines.add("-- row " + row);
      for (int i = 0; i < header.size(); i++) {
        lines.add(
            (padded(header.get(i), width, false) + GAP + rows.get(row).get(i)).stripTrailing());
      }
    }
    return lines;
  }

  private static String truncate(String text, int width) {
    return widthOf(text) <= width
        ? text
        : new AttributedString(text).columnSubSequence(0, width - 1) + "…";
  }

  private static String padded(String text, int width, boolean toTheRight) {
    String padding = " ".repeat(Math.max(0, width - widthOf(text)));
    return toTheRight ? padding + text : text + padding;
  }

  private static int widthOf(String text) {
    return new AttributedString(text).columnLength();
  }
}
