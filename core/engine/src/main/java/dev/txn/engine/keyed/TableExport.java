package dev.txn.engine.keyed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.txn.api.output.ResultColumn;
import dev.txn.engine.log.StateTables;
import dev.txn.engine.model.StateTable;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Exports a {@code state} output as CSV, from which SQL can cast every value without loss. */
public final class TableExport {
  private TableExport() {}

  /**
   * Returns the columns as SQL should see them. Nested values stay JSON, since a cast from JSON
   * would round numbers.
   */
  public static List<ResultColumn> columnsOf(StateTable table) {
    return table.columns().stream()
        .map(
            column ->
                column.dataType().isWrittenAsJson()
                    ? new ResultColumn(column.name(), "JSON")
                    : column)
        .toList();
  }

  /**
   * Writes the rows without a header. NULL is an empty field, and every other value is quoted.
   * Returns the length of the longest line, in bytes.
   */
  public static long write(StateTables tables, StateTable table, Path file) throws IOException {
    List<Boolean> isJson =
        columnsOf(table).stream().map(column -> column.dataType().isWrittenAsJson()).toList();
    AtomicLong longest = new AtomicLong();
    try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(file), 1 << 16)) {
      tables.forEachRow(
          table,
          row -> {
            byte[] line =
                lineOf(JsonTokens.valuesOf(new String(row, UTF_8)), isJson).getBytes(UTF_8);
            longest.accumulateAndGet(line.length, Math::max);
            try {
              out.write(line);
            } catch (IOException e) {
              throw new UncheckedIOException(e);
            }
          });
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
    return longest.get();
  }

  private static String lineOf(List<String> values, List<Boolean> isJson) {
    StringBuilder line = new StringBuilder();
    for (int i = 0; i < isJson.size(); i++) {
      if (i < values.size() && !values.get(i).equals(JsonTokens.NULL)) {
        line.append('"')
            .append(
                (isJson.get(i) ? values.get(i) : JsonTokens.textOf(values.get(i)))
                    .replace("\"", "\"\""))
            .append('"');
      }
      // Each line ends with an extra empty field, so that a row of one NULL is not a blank line.
      line.append(',');
    }
    return line.append('\n').toString();
  }
}
