package dev.txn.plugins.formats.table;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.InputListener;
import dev.txn.api.rows.RowWriter;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Applies {@code skip_footer}: it passes each row on only when enough others have followed it. A
 * bad record counts as a row, since a footer seldom has the header's width.
 */
public final class FooterFilter implements RowWriter {
  /** How much the held rows may take, beyond a few records of the largest size. */
  private static final long MAX_HELD_BYTES = 32 << 20;

  private static final int OVERHEAD_BYTES = 64;
  private static final int ROWS_COMPARED = 1000;
  private static final int MAX_LABEL_BYTES = 60;
  private static final Pattern LIKE_A_TOTAL =
      Pattern.compile("(?i)\\W*(grand |sub)?(totals?|sum|summe|gesamt|totale|totaal)\\b.*");

  private final RowWriter rows;
  private final int footerRows;
  private final Deque<HeldRow> held = new ArrayDeque<>();
  private final Set<Trait> traitsOfRecords = new HashSet<>();
  private List<HeldValue> values = new ArrayList<>();
  private long heldBytes;
  private int rowsCompared;

  /** Writes all rows of a table. */
  public interface Table {
    void writeTo(RowWriter rows) throws IOException;
  }

  /** A value of a column, or of an extra field if {@code field} is a name. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record HeldValue(Object field, byte[] text, Consumer<byte[]> write) {
    String start() {
      return new String(text, 0, Math.min(text.length, MAX_LABEL_BYTES), UTF_8);
    }
  }

  private record HeldRow(
      long line, List<HeldValue> values, boolean isBad, long bytes, Runnable end) {
    /** How many values the row has, and for each whether it looks like a number. */
    List<Trait> traits() {
      List<Trait> traits = new ArrayList<>();
      for (HeldValue value : values) {
        if (value.text().length > 0) {
          traits.add(new Trait(value.field(), HeaderFinder.isLikeData(value.start())));
        }
      }
      traits.add(new Trait(null, traits.size()));
      return traits;
    }
  }

  private record Trait(@Nullable Object field, Object look) {}

  private FooterFilter(RowWriter rows, int footerRows) {
    this.rows = rows;
    this.footerRows = footerRows;
  }

  /** Writes the table without its footer, and warns if a row of the footer looks like a record. */
  public static void write(Table table, TableSettings settings, RowWriter rows) throws IOException {
    if (settings.skipFooter() == 0) {
      table.writeTo(rows);
      return;
    }
    FooterFilter filter = new FooterFilter(rows, settings.skipFooter());
    table.writeTo(filter);
    filter.held.stream()
        .filter(filter::isLikeARecord)
        .findFirst()
        .ifPresent(
            row ->
                rows.listener()
                    .warn(
                        rows.source()
                            + ":"
                            + row.line()
                            + ": \"skip_footer\" leaves out this row, though it looks like a"
                            + " record. If it is one, add a footer to the input, and replay the"
                            + " transaction with --refetch"));
  }

  @Override
  public List<Column> columns() {
    return rows.columns();
  }

  @Override
  public String source() {
    return rows.source();
  }

  @Override
  public int maxRecordBytes() {
    return rows.maxRecordBytes();
  }

  @Override
  public void setText(int column, byte[] utf8, int from, int to) {
    holdValue(column, utf8, from, to, text -> rows.setText(column, text, 0, text.length));
  }

  @Override
  public void setTyped(int column, byte[] utf8, int from, int to) {
    holdValue(column, utf8, from, to, text -> rows.setTyped(column, text, 0, text.length));
  }

  @Override
  public void setVerbatim(int column, byte[] utf8, int from, int to) {
    holdValue(column, utf8, from, to, text -> rows.setVerbatim(column, text, 0, text.length));
  }

  @Override
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
    holdValue(name, utf8, from, to, text -> rows.extraField(name, kind, text, 0, text.length));
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    byte[] copy = Arrays.copyOfRange(raw, from, to);
    holdRow(
        new HeldRow(
            line, values, false, sizeOf(copy), () -> rows.endRow(line, copy, 0, copy.length)));
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    byte[] copy = Arrays.copyOfRange(raw, from, to);
    holdRow(
        new HeldRow(
            line,
            List.of(),
            true,
            sizeOf(copy),
            () -> rows.reject(line, reason, copy, 0, copy.length)));
  }

  @Override
  public boolean wantsExtraFields() {
    return rows.wantsExtraFields();
  }

  @Override
  public void restartRow() {
    values = new ArrayList<>();
  }

  @Override
  public Optional<Character> decimalMark() {
    return rows.decimalMark();
  }

  @Override
  public Optional<Character> decimalMark(int column) {
    return rows.decimalMark(column);
  }

  @Override
  public InputListener listener() {
    return rows.listener();
  }

  private void holdValue(Object field, byte[] utf8, int from, int to, Consumer<byte[]> write) {
    values.add(new HeldValue(field, Arrays.copyOfRange(utf8, from, to), write));
  }

  private long sizeOf(byte[] raw) {
    long bytes = (long) raw.length + OVERHEAD_BYTES;
    for (HeldValue value : values) {
      bytes += value.text().length + OVERHEAD_BYTES;
    }
    return bytes;
  }

  private void holdRow(HeldRow row) {
    restartRow();
    held.add(row);
    heldBytes += row.bytes();
    if (held.size() > footerRows) {
      passOn(held.remove());
    }
    if (heldBytes > MAX_HELD_BYTES + 4L * maxRecordBytes()) {
      throw new TxnException(
          ErrorCode.LIMIT_EXCEEDED,
          source()
              + ":"
              + row.line()
              + ": the last "
              + held.size()
              + " rows are too large to hold back as a footer",
          "lower \"skip_footer\"");
    }
  }

  private void passOn(HeldRow row) {
    heldBytes -= row.bytes();
    if (!row.isBad() && rowsCompared < ROWS_COMPARED) {
      rowsCompared++;
      traitsOfRecords.addAll(row.traits());
    }
    row.values().forEach(value -> value.write().accept(value.text()));
    row.end().run();
  }

  private boolean isLikeARecord(HeldRow row) {
    return !row.isBad()
        && (rowsCompared == 0 || traitsOfRecords.containsAll(row.traits()))
        && row.values().stream().noneMatch(value -> LIKE_A_TOTAL.matcher(value.start()).matches());
  }
}
