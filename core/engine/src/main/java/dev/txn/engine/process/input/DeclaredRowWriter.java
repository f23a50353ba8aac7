package dev.txn.engine.process.input;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.dynatrace.hash4j.hashing.HashValue128;
import com.dynatrace.hash4j.hashing.Hasher128;
import com.dynatrace.hash4j.hashing.Hashing;
import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.DataType;
import dev.txn.api.rows.Format;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.rows.ChunkWriter;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Takes the rows of a source that declares its fields, digests them, and writes each value to the
 * columns that name its field.
 *
 * <p>The digest combines the XXH3 of the fields and of each encoded row. For a complete batch it is
 * their sum, so that the order of the rows does not count.
 */
public final class DeclaredRowWriter implements RunOfRows {
  private static final Hasher128 HASHER = Hashing.xxh3_128();
  private static final String UNORDERED = "xxh3sum:";

  /** Any large odd number makes the digest depend on the order. */
  private static final long ORDER_FACTOR = 0x9E3779B97F4A7C15L;

  private final String source;
  private final List<Column> fields;
  private final @Nullable ChunkWriter chunks;
  private final int[][] columnsOfField;
  private final boolean[] isText;
  private final @Nullable RowsAsObjects objects;
  private final RowEncoder encoder;
  private final long factor;
  private long high;
  private long low;
  private long bytes;

  /**
   * Without {@code chunks}, the rows are only digested and encoded. {@code format} is that of an
   * emitter that names one.
   */
  public DeclaredRowWriter(
      String source,
      List<Column> fields,
      @Nullable ChunkWriter chunks,
      @Nullable Format format,
      RowEncoder encoder,
      boolean ignoresOrder) {
    this.source = source;
    this.fields = fields;
    this.chunks = chunks;
    this.encoder = encoder;
    this.isText = new boolean[fields.size()];
    IntStream.range(0, isText.length)
        .forEach(i -> isText[i] = fields.get(i).type().dataType() == DataType.VARCHAR);
    this.factor = ignoresOrder ? 1 : ORDER_FACTOR;
    this.objects =
        chunks == null || format == null ? null : new RowsAsObjects(fields, format, chunks);
    this.columnsOfField =
        mapFields(chunks == null || format != null ? List.of() : chunks.columns());
    byte[] header =
        fields.stream()
            .map(field -> field.name() + "\0" + field.type())
            .collect(joining("\0"))
            .getBytes(UTF_8);
    digest(header, 0, header.length);
  }

  /** Whether a part's digest is one in which the order of the rows does not count. */
  public static boolean ignoresOrder(BatchInput.Part part) {
    return part.digest().startsWith(UNORDERED);
  }

  @Override
  public List<Column> columns() {
    return fields;
  }

  @Override
  public String source() {
    return source;
  }

  @Override
  public int maxRecordBytes() {
    return chunks == null ? Integer.MAX_VALUE : chunks.maxRecordBytes();
  }

  @Override
  public void setText(int field, byte[] utf8, int from, int to) {
    encoder.set(field, utf8, from, to);
    if (chunks != null) {
      for (int column : columnsOfField[field]) {
        // A text may be spelt as the user has set for its column, such as with a decimal comma.
        if (isText[field]) {
          chunks.setText(column, utf8, from, to);
        } else {
          chunks.setTyped(column, utf8, from, to);
        }
      }
    }
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    digest(encoder.values().bytes, 0, encoder.values().length);
    boolean isWritten = writeAsObject(line);
    encoder.endRow(line, raw, from, to);
    if (chunks != null && !isWritten) {
      chunks.endRow(line, raw, from, to);
    }
  }

  @Override
  public void endRow(long line) {
    digest(encoder.values().bytes, 0, encoder.values().length);
    if (writeAsObject(line)) {
      encoder.endRow(line);
      return;
    }
    byte[] raw =
        chunks != null && chunks.isRowBad() ? encoder.asJson(fields) : encoder.values().bytes;
    encoder.endRow(line);
    if (chunks != null) {
      chunks.endRow(line, raw, 0, raw.length);
    }
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    digest(raw, from, to);
    encoder.reject(line, reason, raw, from, to);
    if (chunks != null) {
      chunks.reject(line, reason, raw, from, to);
    }
  }

  @Override
  public void restartRow() {
    encoder.restart();
    if (chunks != null) {
      chunks.restartRow();
    }
  }

  @Override
  public BatchInput.Part finish(String name) throws IOException {
    encoder.close();
    return new BatchInput.Part(
        name,
        bytes,
        (factor == 1 ? UNORDERED : "xxh3:")
            + HexFormat.of().toHexDigits(high)
            + HexFormat.of().toHexDigits(low));
  }

  private boolean writeAsObject(long line) {
    try {
      if (objects != null) {
        objects.write(encoder, line);
      }
      return objects != null;
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, source + ":" + line, e);
    }
  }

  private void digest(byte[] data, int from, int to) {
    HashValue128 hash = HASHER.hashBytesTo128Bits(data, from, to - from);
    high = high * factor + hash.getMostSignificantBits();
    low = low * factor + hash.getLeastSignificantBits();
    bytes += to - from;
  }

  private int[][] mapFields(List<Column> columns) {
    List<String> names = fields.stream().map(Column::name).toList();
    int[] fieldOfColumn = new int[columns.size()];
    for (int i = 0; i < fieldOfColumn.length; i++) {
      Column column = columns.get(i);
      fieldOfColumn[i] =
          column.from().stream()
              .mapToInt(names::indexOf)
              .filter(index -> index >= 0)
              .findFirst()
              .orElse(-1);
      if (fieldOfColumn[i] < 0 && column.from().stream().anyMatch(name -> name.startsWith("/"))) {
        throw new TxnException(
            ErrorCode.COLUMN_MISMATCH,
            "the column \""
                + column.name()
                + "\" has a pointer, and the rows of "
                + source
                + " are not JSON",
            "take the value out of its json column in SQL, as in: doc ->> '/owner/email'");
      } else if (fieldOfColumn[i] < 0 && !column.optional() && !column.guessed()) {
        throw new TxnException(
            ErrorCode.COLUMN_MISMATCH,
            source
                + " lacks \""
                + String.join("\" or \"", column.from())
                + "\"; it has: "
                + String.join(", ", names),
            "if the field has another name, give it with \"from\"; if it may be absent, set"
                + " \"optional: true\"");
      }
    }
    return IntStream.range(0, fields.size())
        .mapToObj(
            field ->
                IntStream.range(0, fieldOfColumn.length)
                    .filter(column -> fieldOfColumn[column] == field)
                    .toArray())
        .toArray(int[][]::new);
  }
}
