package dev.txn.api.source;

import java.io.IOException;

/**
 * Reads the batch that metadata describes. Each worker has an emitter of its own, so several run at
 * once, on different transactions, but no emitter is called by two threads at a time.
 *
 * @param <M> the metadata that it understands
 */
public interface Emitter<M> extends SourceReader {
  /**
   * Hands the whole batch to {@code collector}, or throws: a short read must never return normally.
   *
   * <p>It may be called many times for one txid, for retries and for replays, and should give the
   * same records in the same order each time. If the source no longer has them, it throws {@link
   * Fault#SOURCE_CHANGED}. To end an attempt early, the engine interrupts the thread and runs what
   * was given to {@link Collector#onCancel}.
   */
  void emitBatch(Attempt attempt, M metadata, Collector collector) throws IOException;
}
