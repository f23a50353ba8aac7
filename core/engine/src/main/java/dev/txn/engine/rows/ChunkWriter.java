package dev.txn.engine.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import dev.txn.api.rows.Utf8;
import dev.txn.engine.support.Secrets;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Converts values from text to their column types, and fills chunks with them. It checks every
 * column, but keeps only the columns that the SQL reads.
 */
public final class ChunkWriter implements RowWriter {
  /**
   * A chunk with more text than this is handed on before it is full, which bounds the queue's
   * memory.
   */
  private static final int TEXT_BYTES_PER_CHUNK = 4 << 20;

  private static final int MAX_SHOWN_VALUE_LENGTH = 80;
  private static final int HUGEINT_BITS = 128;

  private final List<Column> columns;
  private final List<Column> withOrigin;
  private final ColumnType[] types;
  private final @Nullable TimePatternParser[] patterns;
  private final boolean[] guessed;
  private final ExtraFieldHandler extras;
  private final BitSet read;
  private final int maxRecordBytes;
  private final Consumer<Chunk> sink;
  private final BadRecordHandler badRecords;
  private final Secrets secrets;
  private final IsoTimeParser timeParser = new IsoTimeParser();

  private String source = "";
  private byte[] sourceUtf8 = {};
  private long linesLeftOut;
  private Chunk chunk;
  private long textBytes;
  private long records;
  private @Nullable String firstBadValue;

  /**
   * A writer that fills chunks with the columns in {@code read}, and hands each to {@code sink}.
   *
   * @param withOrigin the columns, and after them {@code _file} and {@code _line} if {@code origin}
   *     is set
   */
  public ChunkWriter(
      List<Column> columns,
      List<Column> withOrigin,
      ExtraFieldHandler extras,
      BitSet read,
      int maxRecordBytes,
      Consumer<Chunk> sink,
      BadRecordHandler badRecords,
      Secrets secrets) {
    this.columns = columns;
    this.withOrigin = withOrigin;
    this.extras = extras;
    this.patterns = new TimePatternParser[columns.size()];
    this.guessed = new boolean[columns.size()];
    for (int i = 0; i < columns.size(); i++) {
      Column column = columns.get(i);
      patterns[i] =
          column.format().isEmpty()
              ? null
              : new TimePatternParser(column.format(), column.type().kind());
      guessed[i] = column.guessed();
    }
    this.types = columns.stream().map(Column::type).toArray(ColumnType[]::new);
    this.read = read;
    this.maxRecordBytes = maxRecordBytes;
    this.sink = sink;
    this.badRecords = badRecords;
    this.secrets = secrets;
    this.chunk = new Chunk(withOrigin, read);
  }

  /** Says where the following rows come from. */
  public void startSource(String name, long linesLeftOut) {
    this.linesLeftOut = linesLeftOut;
    sourceUtf8 = name.getBytes(UTF_8);
    source = name;
    restartRow();
  }

  /** The number of good rows so far. */
  public long records() {
    return records;
  }

  /** Whether a value of the unfinished row did not fit. */
  public boolean isRowBad() {
    return firstBadValue != null;
  }

  /** Hands the current chunk to the sink, even if it is not full. */
  public void flush() {
    if (chunk.rows() > 0) {
      sink.accept(chunk);
      chunk = new Chunk(withOrigin, read);
      textBytes = 0;
    }
  }

  @Override
  public List<Column> columns() {
    return columns;
  }

  @Override
  public String source() {
    return source;
  }

  @Override
  public int maxRecordBytes() {
    return maxRecordBytes;
  }

  @Override
  public void setText(int column, byte[] utf8, int from, int to) {
    try {
      ColumnType.Kind kind = types[column].kind();
      if (kind == ColumnType.Kind.VARCHAR || kind == ColumnType.Kind.JSON) {
        keepText(column, utf8, from, to);
      } else {
        convert(column, utf8, from, to);
      }
    } catch (BadValueException e) {
      if (firstBadValue == null) {
        String value =
            secrets.excerpt(new String(utf8, from, to - from, UTF_8), MAX_SHOWN_VALUE_LENGTH);
        firstBadValue =
            "column \""
                + columns.get(column).name()
                + "\" ("
                + (guessed[column] ? "guessed as " : "")
                + types[column]
                + "): \""
                + value
                + "\" "
                + e.getMessage()
                + (value.matches("[-+]?\\d[\\d.]*,\\d+")
                    ? "; for a decimal comma in CSV, set decimal: \",\""
                    : "");
      }
    }
  }

  @Override
  public void setLong(int column, long value) {
    if (types[column].kind() == ColumnType.Kind.BIGINT) {
      chunk.setNumber(column, value);
    } else {
      RowWriter.super.setLong(column, value);
    }
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    extras.endRow(source, line + linesLeftOut);
    if (firstBadValue != null) {
      reject(line, firstBadValue, raw, from, to);
      return;
    } else if (withOrigin.size() > columns.size()) {
      chunk.setObject(columns.size(), sourceUtf8);
      chunk.setNumber(columns.size() + 1, line + linesLeftOut);
    }
    records++;
    chunk.endRow();
    if (chunk.rows() == Chunk.CAPACITY || textBytes > TEXT_BYTES_PER_CHUNK) {
      flush();
    }
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    restartRow();
    badRecords.accept(source, line + linesLeftOut, reason, Arrays.copyOfRange(raw, from, to));
  }

  @Override
  public boolean wantsExtraFields() {
    return extras != ExtraFieldHandler.IGNORED;
  }

  @Override
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
    extras.accept(name, kind, utf8, from, to);
  }

  @Override
  public void restartRow() {
    firstBadValue = null;
    chunk.clearRow();
  }

  private void keepText(int column, byte[] utf8, int from, int to) throws BadValueException {
    if (Utf8.firstInvalid(utf8, from, to) >= 0) {
      throw new BadValueException("is not valid UTF-8");
    }
    if (types[column].kind() == ColumnType.Kind.JSON) {
      JsonValidator.check(utf8, from, to);
    }
    if (chunk.keepsObjects(column)) {
      chunk.setObject(column, Arrays.copyOfRange(utf8, from, to));
      textBytes += to - from;
    }
  }

  private void convert(int column, byte[] text, int paddedFrom, int paddedTo)
      throws BadValueException {
    int from = paddedFrom;
    int to = paddedTo;
    while (from < to && text[from] == ' ') {
      from++;
    }
    while (from < to && text[to - 1] == ' ') {
      to--;
    }
    TimePatternParser pattern = patterns[column];
    if (pattern != null) {
      chunk.setNumber(column, pattern.read(new String(text, from, to - from, UTF_8)));
      return;
    } else if (guessed[column]) {
      TypeGuesser.requireUnchanged(types[column].kind(), text, paddedFrom, paddedTo);
    }
    switch (types[column].kind()) {
      case BOOLEAN -> chunk.setNumber(column, NumberParser.toBoolean(text, from, to) ? 1 : 0);
      case INTEGER -> chunk.setNumber(column, NumberParser.toLong(text, from, to, Integer.SIZE));
      case BIGINT -> chunk.setNumber(column, NumberParser.toLong(text, from, to, Long.SIZE));
      case HUGEINT ->
          chunk.setObject(column, NumberParser.toBigInteger(text, from, to, HUGEINT_BITS));
      case DOUBLE ->
          chunk.setNumber(
              column, Double.doubleToRawLongBits(NumberParser.toDouble(text, from, to)));
      case DECIMAL ->
          chunk.setObject(column, NumberParser.toDecimal(text, from, to, types[column]));
      case DATE -> chunk.setNumber(column, timeParser.toDate(text, from, to));
      case TIMESTAMP -> chunk.setNumber(column, timeParser.toTimestamp(text, from, to, false));
      case TIMESTAMPTZ -> chunk.setNumber(column, timeParser.toTimestamp(text, from, to, true));
      case VARCHAR, JSON, NATIVE -> throw new IllegalStateException("text needs no conversion");
    }
  }
}
