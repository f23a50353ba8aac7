package dev.txn.api.rows;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Optional;

/** Splits bytes into records and fields. Files, programs and other sources of bytes share it. */
public interface Format {
  /** Not a format, though an emitter may name it as one: the engine reads Parquet itself. */
  String PARQUET = "parquet";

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

  /** As {@link #decode}, for a preamble and a run of records that {@link #framing} has measured. */
  default void decodeSlice(InputStream input, RowWriter rows) throws IOException {
    decode(input, rows);
  }

  /**
   * Whether this format takes a JSON object in UTF-8 for one record, with each of its fields as it
   * is. An emitter that names a format may also give {@link
   * dev.txn.api.source.Collector#rows(String, java.util.List) declared rows}, which mean what the
   * same objects would. If this is true, the engine need not write them as JSON for the format to
   * read.
   */
  default boolean readsPlainObjects() {
    return false;
  }

  /** Decodes small inputs, such as messages, one after another. One thread uses it. */
  interface ValueDecoder {
    /** As {@link Format#decode}, for the first {@code length} bytes. */
    void decode(byte[] bytes, int length) throws IOException;
  }

  /**
   * Creates a decoder for a series of small inputs. A format overrides this to set itself up only
   * once, or if it knows that each input is one record.
   */
  default ValueDecoder values(RowWriter rows) {
    return (bytes, length) -> decode(new ByteArrayInputStream(bytes, 0, length), rows);
  }

  /**
   * Finds out where an input that is still growing can be split into batches.
   *
   * @param input from its first byte; only as much is read as is needed
   * @param rows gives the columns and limits; whatever is written to it is dropped
   * @return empty if not even the preamble is complete
   */
  default Optional<Framing> framing(InputStream input, RowWriter rows) throws IOException {
    throw new TxnException(
        ErrorCode.INVALID_PIPELINE,
        "this format cannot be cut into batches",
        "read whole files with the coordinator \"files\"");
  }
}
