package dev.txn.engine.process.input;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.api.rows.Format;
import dev.txn.engine.rows.ChunkWriter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.io.JsonStringEncoder;

/**
 * Decodes the declared rows of an emitter that also names a format, such as {@code jdbc}. Each row
 * means what the same JSON object would mean in that format.
 *
 * <p>The values go straight to their columns if that gives the same result. Otherwise, as when a
 * column has a pointer, the format reads each row as JSON.
 */
final class RowsAsObjects {
  private static final Pattern LITERAL =
      Pattern.compile("true|false|-?(?:0|[1-9]\\d*+)(?:\\.\\d++)?(?:[eE][-+]?\\d++)?");

  /** A byte takes at most this many in JSON, as a control character does. */
  private static final int LONGEST_ESCAPE = 6;

  private final List<Column> fields;
  private final Format format;
  private final ChunkWriter chunks;
  private final Format.ValueDecoder decoder;
  private final boolean[] hasLiterals;
  private final int[][] columnsOfField;
  private final boolean isDirect;
  private final long bytesOfNames;

  RowsAsObjects(List<Column> fields, Format format, ChunkWriter chunks) {
    List<Column> columns = chunks.columns();
    this.fields = fields;
    this.format = format;
    this.chunks = chunks;
    this.decoder = format.values(chunks);
    this.hasLiterals = new boolean[fields.size()];
    this.columnsOfField = new int[fields.size()][];
    for (int i = 0; i < fields.size(); i++) {
      Column field = fields.get(i);
      hasLiterals[i] =
          field.type().dataType().isNumber() || field.type().dataType() == DataType.BOOLEAN;
      columnsOfField[i] =
          IntStream.range(0, columns.size())
              .filter(column -> takesAsItIs(columns.get(column), field))
              .toArray();
    }
    // An extra field is left to the format too, which reports it.
    this.isDirect =
        format.readsPlainObjects()
            && columns.stream()
                .allMatch(
                    column ->
                        fields.stream().anyMatch(field -> takesAsItIs(column, field))
                            || isDropped(column))
            && (!chunks.wantsExtraFields()
                || Stream.of(columnsOfField).allMatch(each -> each.length > 0));
    this.bytesOfNames =
        fields.stream()
            .mapToLong(field -> quoted(field.name()).getBytes(UTF_8).length + ":null,".length())
            .sum();
  }

  /** Writes the encoder's unfinished row. */
  void write(RowEncoder row, long line) throws IOException {
    if (isDirect
        && bytesOfNames + 1 + (long) LONGEST_ESCAPE * row.values().length
            < chunks.maxRecordBytes()) {
      row.visitValues(this::set);
      byte[] raw = chunks.isRowBad() ? asJson(row) : row.values().bytes;
      chunks.endRow(line, raw, 0, raw.length);
      return;
    }
    byte[] json = asJson(row);
    chunks.startSource(chunks.source(), line - 1);
    if (format.readsPlainObjects() && json.length < chunks.maxRecordBytes()) {
      decoder.decode(json, json.length);
    } else {
      byte[] ended = Arrays.copyOf(json, json.length + 1);
      ended[json.length] = '\n';
      format.decodeSlice(new ByteArrayInputStream(ended), chunks);
    }
    chunks.startSource(chunks.source(), 0);
  }

  /** A JSON string keeps its quotes in a json column, and loses them in any other. */
  private static boolean takesAsItIs(Column column, Column field) {
    return column.from().equals(List.of(field.name())) && isJson(column) == isJson(field);
  }

  private boolean isDropped(Column column) {
    return column.guessed()
        && fields.stream().noneMatch(field -> column.from().contains(field.name()));
  }

  private static boolean isJson(Column column) {
    return column.type().kind() == ColumnType.Kind.JSON;
  }

  private void set(int field, byte[] bytes, int from, int to) {
    for (int column : columnsOfField[field]) {
      if (hasLiterals[field] && isLiteral(bytes, from, to)) {
        chunks.setTyped(column, bytes, from, to);
      } else {
        chunks.setText(column, bytes, from, to);
      }
    }
  }

  /** A column of numbers may hold NaN, and in SQLite any text. */
  private static boolean isLiteral(byte[] bytes, int from, int to) {
    int first = from < to && bytes[from] == '-' ? from + 1 : from;
    int end = skipDigits(bytes, first, to);
    boolean startsWell = end > first && (end == first + 1 || bytes[first] != '0');
    boolean isPlain =
        startsWell
            && (end == to
                || (bytes[end] == '.' && end + 1 < to && skipDigits(bytes, end + 1, to) == to));
    return isPlain || LITERAL.matcher(new String(bytes, from, to - from, UTF_8)).matches();
  }

  private static int skipDigits(byte[] bytes, int from, int to) {
    int at = from;
    while (at < to && bytes[at] >= '0' && bytes[at] <= '9') {
      at++;
    }
    return at;
  }

  private byte[] asJson(RowEncoder row) {
    String[] values = new String[fields.size()];
    Arrays.fill(values, "null");
    row.visitValues(
        (field, bytes, from, to) -> {
          String text = new String(bytes, from, to - from, UTF_8);
          boolean isBare =
              isJson(fields.get(field)) || (hasLiterals[field] && isLiteral(bytes, from, to));
          values[field] = isBare ? text : quoted(text);
        });
    StringJoiner object = new StringJoiner(",", "{", "}");
    for (int i = 0; i < values.length; i++) {
      object.add(quoted(fields.get(i).name()) + ":" + values[i]);
    }
    return object.toString().getBytes(UTF_8);
  }

  private static String quoted(String text) {
    StringBuilder json = new StringBuilder("\"");
    JsonStringEncoder.getInstance().quoteAsString(text, json);
    return json.append('"').toString();
  }
}
