package dev.txn.api.rows;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.InputStream;

/** Splits bytes into records and fields. Files, programs and other sources of bytes share it. */
public interface Format {
  /**
   * Writes every record of {@code input} to {@code rows}, in order: each ends in one call of {@link
   * RowWriter#endRow} or {@link RowWriter#reject}. It holds no more than {@link
   * RowWriter#maxRecordBytes} of a record in memory, and leaves the stream open. Several threads
   * may call it at once.
   *
   * @throws TxnException {@link Fault#PERMANENT} if the input as a whole cannot be read, as with a
   *     header that lacks a column
   */
  void decode(InputStream input, RowWriter rows) throws IOException;
}
