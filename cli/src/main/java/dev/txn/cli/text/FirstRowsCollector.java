package dev.txn.cli.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.engine.support.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Receives JSON Lines, counts them, and keeps the first rows to show in a {@link TextTable}. */
public final class FirstRowsCollector extends OutputStream {
  private static final int MAX_ROWS = 1000;
  private static final int MAX_VALUE_LENGTH = 1000;

  private final ByteArrayOutputStream line = new ByteArrayOutputStream();
  private final List<String> names = new ArrayList<>();
  private final List<List<String>> cells = new ArrayList<>();
  private final BitSet holdsText = new BitSet();
  private long rows;

  @Override
  public void write(int b) {
    if (b == '\n') {
      if (++rows <= MAX_ROWS) {
        addRow(line.toByteArray());
      }
      line.reset();
    } else if (rows < MAX_ROWS) {
      line.write(b);
    }
  }

  public List<String> lines(int room) {
    TextTable table =
        new TextTable(
            Stream.concat(Stream.of(names), cells.stream()).toList(),
            column -> !holdsText.get(column));
    return Stream.concat(
            cells.isEmpty() ? Stream.empty() : table.lines(room).stream(),
            Stream.of(
                "("
                    + TextFormat.count(rows, "row")
                    + (rows > MAX_ROWS ? "; --csv or --json gives them all)" : ")")))
        .toList();
  }

  // Parses token by token, so that a number is shown exactly as it was written.
  private void addRow(byte[] json) {
    List<String> row = new ArrayList<>();
    try (JsonParser parser = Json.parser(json)) {
      parser.nextToken();
      for (String name = parser.nextName(); name != null; name = parser.nextName()) {
        if (cells.isEmpty()) {
          names.add(name);
        }
        JsonToken token = parser.nextToken();
        String text = token == JsonToken.VALUE_NULL ? "" : parser.getString();
        if (token.isStructStart()) {
          int from = (int) parser.currentTokenLocation().getByteOffset();
          parser.skipChildren();
          text =
              new String(json, from, (int) parser.currentLocation().getByteOffset() - from, UTF_8);
        }
        if (!token.isNumeric() && token != JsonToken.VALUE_NULL) {
          holdsText.set(row.size());
        }
        row.add(TextFormat.shortened(text, MAX_VALUE_LENGTH));
      }
    }
    cells.add(row);
  }
}
