package dev.txn.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import java.util.ArrayList;
import java.util.List;

/** Collects the ids that a format decodes, from records whose only column is a whole number. */
final class Ids implements RowWriter {
  private final List<Column> columns;
  private final List<Long> good = new ArrayList<>();
  private String value = "";

  Ids(List<Column> columns) {
    this.columns = columns;
  }

  List<Long> good() {
    return good;
  }

  @Override
  public List<Column> columns() {
    return columns;
  }

  @Override
  public String source() {
    return "contract";
  }

  @Override
  public int maxRecordBytes() {
    return 1 << 20;
  }

  @Override
  public void setText(int column, byte[] utf8, int from, int to) {
    value = new String(utf8, from, to - from, UTF_8);
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    if (value.matches("-?\\d{1,18}")) {
      good.add(Long.valueOf(value));
    }
    restartRow();
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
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
    value = "";
  }
}
