package dev.txn.cli.text;

import static java.util.stream.Collectors.joining;

import dev.txn.engine.support.Json;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Takes JSON Lines, and lays the first of them out in columns for a terminal. */
public final class Table extends OutputStream {
  private static final int MOST_ROWS = 1000;
  private static final int WIDEST = 80;

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final List<List<String>> cells = new ArrayList<>();
  private long rows;

  @Override
  public void write(int b) {
    if (b != '\n') {
      line.write(b);
      return;
    } else if (++rows <= MOST_ROWS) {
      JsonNode row = Json.read(line.toByteArray(), JsonNode.class);
      if (rows == 1) {
        cells.add(row.propertyNames().stream().map(Table::cell).toList());
      }
      cells.add(
          row.valueStream()
              .map(
                  value ->
                      cell(
                          value.isString()
                              ? value.asString()
                              : value.isNull() ? "" : value.toString()))
              .toList());
    }
    line.reset();
  }

  public List<String> lines() {
    int[] widths =
        IntStream.range(0, cells.isEmpty() ? 0 : cells.get(0).size())
            .map(i -> cells.stream().mapToInt(row -> row.get(i).length()).max().orElse(0))
            .toArray();
    return Stream.concat(
            cells.stream()
                .map(
                    row ->
                        IntStream.range(0, widths.length)
                            .mapToObj(i -> row.get(i) + " ".repeat(widths[i] - row.get(i).length()))
                            .collect(joining("  "))
                            .stripTrailing()),
            Stream.of(
                "("
                    + Words.count(rows, "row")
                    + (rows > MOST_ROWS ? "; --csv or --json gives them all)" : ")")))
        .toList();
  }

  private static String cell(String text) {
    return Words.shortened(Words.inert(text), WIDEST);
  }
}
