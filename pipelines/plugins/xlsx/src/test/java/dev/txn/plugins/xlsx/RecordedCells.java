package dev.txn.plugins.xlsx;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Keeps the filled cells of each good row as text, and the reason for each reject. */
final class RecordedCells implements RowWriter {
  final List<List<String>> rows = new ArrayList<>();
  final List<Long> lines = new ArrayList<>();
  final List<String> rejects = new ArrayList<>();
  private final List<String> cells = new ArrayList<>();
  private final List<Column> columns;

  RecordedCells(String... names) {
    columns = Stream.of(names).map(name -> new Column(name, ColumnType.parse("varchar"))).toList();
  }

  @Override
  public List<Column> columns() {
    return columns;
  }

  @Override
  public String source() {
    return "input";
  }

  @Override
  public int maxRecordBytes() {
    return 10_000;
  }

  @Override
  public void setText(int column, byte[] utf8, int from, int to) {
    cells.add(new String(utf8, from, to - from, UTF_8));
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    rows.add(List.copyOf(cells));
    lines.add(line);
    restartRow();
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    rejects.add(reason);
    restartRow();
  }

  @Override
  public boolean wantsExtraFields() {
    return false;
  }

  @Override
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {}

  @Override
  public void restartRow() {
    cells.clear();
  }
}
