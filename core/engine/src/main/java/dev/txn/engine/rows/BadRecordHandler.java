package dev.txn.engine.rows;

/** Decides what becomes of the records that a {@link ChunkWriter} cannot take. */
public interface BadRecordHandler {
  /** Keeps the record, or throws. */
  void accept(String source, long line, String reason, byte[] raw);
}
