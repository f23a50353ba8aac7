package dev.txn.engine.process.local;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.rows.Column;
import dev.txn.api.rows.FieldKind;
import dev.txn.api.rows.RowWriter;
import dev.txn.engine.rows.ChunkWriter;
import dev.txn.engine.support.json.Json;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/**
 * Digests each value on its way to the chunks, for an emitter that writes rows and so has no bytes
 * to digest.
 */
final class DigestingRowWriter implements RowWriter {
  private static final int END_OF_ROW = -1;
  private static final int REJECTED = -2;

  private final ChunkWriter rows;
  private final InputDigest digest;
  private final ByteBuffer header = ByteBuffer.allocate(2 * Integer.BYTES);
  // The current row, as column, length and text for each value. restartRow discards it.
  private final ByteArrayOutputStream row = new ByteArrayOutputStream();

  DigestingRowWriter(ChunkWriter rows, InputDigest digest) {
    this.rows = rows;
    this.digest = digest;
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
    append(column, utf8, from, to);
    rows.setText(column, utf8, from, to);
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    digestRow(END_OF_ROW, raw, from, from);
    rows.endRow(line, raw, from, to);
  }

  @Override
  public void endRow(long line) {
    byte[] values = row.toByteArray();
    digestRow(END_OF_ROW, values, 0, 0);
    byte[] raw = rows.isRowBad() ? asJson(values) : new byte[0];
    rows.endRow(line, raw, 0, raw.length);
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    row.reset();
    digestRow(REJECTED, raw, from, to);
    rows.reject(line, reason, raw, from, to);
  }

  // New columns would need a second reading, and these rows cannot be read again.
  @Override
  public boolean wantsExtraFields() {
    return false;
  }

  @Override
  public void extraField(String name, FieldKind kind, byte[] utf8, int from, int to) {}

  @Override
  public void restartRow() {
    row.reset();
    rows.restartRow();
  }

  private void append(int tag, byte[] bytes, int from, int to) {
    row.writeBytes(header.putInt(0, tag).putInt(Integer.BYTES, to - from).array());
    row.write(bytes, from, to - from);
  }

  private void digestRow(int tag, byte[] raw, int from, int to) {
    append(tag, raw, from, to);
    digest.update(row.toByteArray(), 0, row.size());
    row.reset();
  }

  private byte[] asJson(byte[] values) {
    ObjectNode object = Json.object();
    for (ByteBuffer rest = ByteBuffer.wrap(values); rest.hasRemaining(); ) {
      String column = columns().get(rest.getInt()).name();
      byte[] text = new byte[rest.getInt()];
      rest.get(text);
      object.put(column, new String(text, UTF_8));
    }
    return Json.bytes(object);
  }
}
