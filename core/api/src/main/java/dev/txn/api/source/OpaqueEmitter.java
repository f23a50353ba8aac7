package dev.txn.api.source;

import java.io.IOException;

/**
 * An emitter that learns where a batch ends by reading it, so that a retry may get other records.
 * The next transaction is planned only once this one's end is stored, which keeps each record in
 * one transaction. Threads, short reads and cancelling are as for {@link Emitter}.
 *
 * @param <M> the metadata that it understands
 */
public interface OpaqueEmitter<M> extends SourceReader {
  /**
   * Reads a batch from the start that {@code metadata} gives. A replay passes the metadata that was
   * returned before, so that an emitter which can stop at the same end may do so.
   *
   * @return the metadata of the batch that was actually read. A value equal to {@code metadata}
   *     means no progress: with no records that ends the pass, and with records it fails the
   *     transaction in opaque mode, because the next one would repeat them
   */
  M emitBatch(Attempt attempt, M metadata, Collector collector) throws IOException;
}
