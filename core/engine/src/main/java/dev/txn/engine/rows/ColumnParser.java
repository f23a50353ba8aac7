package dev.txn.engine.rows;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.DataType;
import dev.txn.api.rows.Utf8;
import dev.txn.engine.pipeline.Notation;
import dev.txn.engine.rows.values.BadValueException;
import dev.txn.engine.rows.values.IsoTimeParser;
import dev.txn.engine.rows.values.JsonValidator;
import dev.txn.engine.rows.values.NullMarkers;
import dev.txn.engine.rows.values.NumberMarks;
import dev.txn.engine.rows.values.NumberParser;
import dev.txn.engine.rows.values.TimePatternParser;
import dev.txn.engine.rows.values.TimeRules;
import java.time.Instant;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts the texts of one column to its type, and puts them into a chunk. */
final class ColumnParser {
  private static final int HUGEINT_BITS = 128;
  private static final Pattern LIKE_NULL =
      Pattern.compile("(?i)\\\\N|#?N/?A|null|none|nil|nan|-+|\\?|\\.");

  private final int index;
  private final ColumnType type;
  private final ColumnType.Kind kind;
  private final boolean guessed;
  private final boolean isText;
  private final NullMarkers nulls;
  private final @Nullable NumberMarks marks;
  private final @Nullable TimePatternParser patterns;
  private final IsoTimeParser isoTimes;

  ColumnParser(int index, Column column, Notation notation, @Nullable Instant clock) {
    TimeRules rules = new TimeRules(notation, clock);
    this.index = index;
    this.type = column.type();
    this.kind = type.kind();
    this.guessed = column.guessed();
    this.isText = kind == ColumnType.Kind.VARCHAR || kind == ColumnType.Kind.JSON;
    this.nulls = new NullMarkers(notation);
    this.marks =
        notation.hasNumberMarks() && type.dataType().isNumber() ? new NumberMarks(notation) : null;
    this.patterns =
        column.format().isEmpty() ? null : new TimePatternParser(column.format(), kind, rules);
    this.isoTimes = new IsoTimeParser(rules);
  }

  boolean meansNull(byte[] text, int from, int to) {
    return nulls.matches(text, from, to);
  }

  /** Reads a value as the user has said that it is written. */
  void read(byte[] text, int from, int to, Chunk chunk) throws BadValueException {
    if (isText) {
      keepText(text, from, to, chunk);
    } else if (patterns != null) {
      chunk.setNumber(index, patterns.read(new String(text, from, to - from, UTF_8).strip()));
    } else if (marks != null) {
      byte[] plain = marks.toPlain(new String(text, from, to - from, UTF_8)).getBytes(UTF_8);
      convert(plain, 0, plain.length, chunk);
    } else {
      convert(text, from, to, chunk);
    }
  }

  /**
   * Reads a value as in {@link RowWriter#setTyped}. A number in a column of times is still read by
   * the column's format.
   */
  void readTyped(byte[] text, int from, int to, Chunk chunk) throws BadValueException {
    boolean hasNoYear = to - from > 2 && text[from] == '-' && text[from + 1] == '-';
    boolean isIsoTime = to - from > 4 && text[from + 4] == '-';
    if (hasNoYear && type.dataType().category() == DataType.Category.TIMESTAMP) {
      byte[] whole = isoTimes.withYear(text, from, to);
      convert(whole, 0, whole.length, chunk);
    } else if (isText || (patterns != null && !isIsoTime)) {
      read(text, from, to, chunk);
    } else {
      convert(text, from, to, chunk);
    }
  }

  /**
   * Names the setting that would let this bad value be read, for the end of a message; or returns
   * nothing.
   */
  String hintFor(String value) {
    if (!isText && LIKE_NULL.matcher(value.strip()).matches()) {
      return "; if it means NULL, list it under \"nulls\"";
    } else if (type.dataType().isNumber()) {
      return NumberMarks.hintFor(value);
    }
    boolean isTime = type.dataType().category() == DataType.Category.TIMESTAMP;
    return isTime && patterns == null && value.matches("\\d{9,19}(\\.\\d+)?")
        ? ", such as epoch_s or epoch_ms"
        : "";
  }

  private void keepText(byte[] utf8, int from, int to, Chunk chunk) throws BadValueException {
    if (Utf8.firstInvalid(utf8, from, to) >= 0) {
      throw new BadValueException("is not valid UTF-8");
    }
    if (kind == ColumnType.Kind.JSON) {
      JsonValidator.check(utf8, from, to);
    }
    chunk.setText(index, utf8, from, to);
  }

  private void convert(byte[] text, int paddedFrom, int paddedTo, Chunk chunk)
      throws BadValueException {
    int from = paddedFrom;
    int to = paddedTo;
    while (from < to && text[from] == ' ') {
      from++;
    }
    while (from < to && text[to - 1] == ' ') {
      to--;
    }
    if (guessed) {
      TypeGuesser.requireUnchanged(kind, text, paddedFrom, paddedTo);
    }
    switch (kind) {
      case BOOLEAN -> chunk.setNumber(index, NumberParser.toBoolean(text, from, to) ? 1 : 0);
      case INTEGER -> chunk.setNumber(index, NumberParser.toLong(text, from, to, Integer.SIZE));
      case BIGINT -> chunk.setNumber(index, NumberParser.toLong(text, from, to, Long.SIZE));
      case HUGEINT ->
          chunk.setObject(index, NumberParser.toBigInteger(text, from, to, HUGEINT_BITS));
      case DOUBLE ->
          chunk.setNumber(index, Double.doubleToRawLongBits(NumberParser.toDouble(text, from, to)));
      case DECIMAL -> chunk.setObject(index, NumberParser.toDecimal(text, from, to, type));
      case DATE -> chunk.setNumber(index, isoTimes.toDate(text, from, to));
      case TIMESTAMP -> chunk.setNumber(index, isoTimes.toTimestamp(text, from, to, false));
      case TIMESTAMPTZ -> chunk.setNumber(index, isoTimes.toTimestamp(text, from, to, true));
      case VARCHAR, JSON, NATIVE -> throw new IllegalStateException("text needs no conversion");
    }
  }
}
