package dev.txn.engine.process.input;

import dev.txn.api.rows.Column;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.rows.ChunkWriter;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Digests each value on its way to the chunks, for an emitter that writes the pipeline's own
 * columns.
 */
public final class DigestingRowWriter implements RunOfRows {
  private static final int END_OF_ROW = -1;
  private static final int REJECTED = -2;

  private final ChunkWriter rows;
  private final InputDigest digest;
  private final RowEncoder encoder;
  private final ByteBuffer header = ByteBuffer.allocate(2 * Integer.BYTES);
  // The current row, as column, length and text for each value. restartRow discards it.
  private final ByteArrayOutputStream row = new ByteArrayOutputStream();

  public DigestingRowWriter(ChunkWriter rows, RowEncoder encoder, InputDigest digest) {
    this.digest = digest;
    this.rows = rows;
    this.encoder = encoder;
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
    encoder.set(column, utf8, from, to);
    rows.setText(column, utf8, from, to);
  }

  @Override
  public void endRow(long line, byte[] raw, int from, int to) {
    digestRow(END_OF_ROW, raw, from, from);
    encoder.endRow(line, raw, from, to);
    rows.endRow(line, raw, from, to);
  }

  @Override
  public void endRow(long line) {
    digestRow(END_OF_ROW, new byte[0], 0, 0);
    byte[] raw = rows.isRowBad() ? encoder.asJson(columns()) : new byte[0];
    encoder.endRow(line);
    rows.endRow(line, raw, 0, raw.length);
  }

  @Override
  public void reject(long line, String reason, byte[] raw, int from, int to) {
    row.reset();
    digestRow(REJECTED, raw, from, to);
    encoder.reject(line, reason, raw, from, to);
    rows.reject(line, reason, raw, from, to);
  }

  @Override
  public BatchInput.Part finish(String name) throws IOException {
    encoder.close();
    return digest.finish(name);
  }

  @Override
  public void restartRow() {
    encoder.restart();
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
}
