package dev.txn.plugins.formats;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.ColumnType;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.Format;
import dev.txn.api.rows.RowWriter;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** Keeps what a format writes: the texts of each good row, and each reject as "line: reason". */
final class RecordedRows implements RowWriter {
  final List<List<String>> rows = new ArrayList<>();
  final List<String> extras = new ArrayList<>();
  final List<Long> lines = new ArrayList<>();
  final List<String> rejects = new ArrayList<>();
  private final List<Column> columns;
  private final int maxRecordBytes;
  private String[] row;

  RecordedRows(List<Column> columns, int maxRecordBytes) {
    this.columns = columns;
    this.maxRecordBytes = maxRecordBytes;
    restartRow();
  }

  static List<Column> varchars(String... names) {
    return Stream.of(names).map(name -> new Column(name, ColumnType.parse("varchar"))).toList();
  }

  static RecordedRows of(Format format, List<Column> columns, int maxRecordBytes, String input)
      throws IOException {
    RecordedRows rows = new RecordedRows(columns, maxRecordBytes);
    format.decode(new ByteArrayInputStream(input.getBytes(UTF_8)), rows);
    return rows;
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
    return maxRecordBytes;
  }

  @Override
  public void setText(int column, byte[] utf8, int from, int to) {
    assertThat(row[column]).as("a column is set once").isNull();
    row[column] = new String(utf8, from, to - from, UTF_8);
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    rows.add(Arrays.asList(row));
    lines.add(line);
    restartRow();
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    rejects.add(line + ": " + reason);
    restartRow();
  }

  @Override
  public boolean wantsExtraFields() {
    return true;
  }

  @Override
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {
    extras.add(name + " " + kind + " " + new String(utf8, from, to - from, UTF_8));
  }

  @Override
  public void restartRow() {
    row = new String[columns.size()];
  }
}
