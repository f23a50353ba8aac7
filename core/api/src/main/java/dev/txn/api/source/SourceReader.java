package dev.txn.api.source;

import dev.txn.api.rows.Column;
import java.io.IOException;
import java.util.List;

/** What {@link Emitter} and {@link OpaqueEmitter} have in common. */
public interface SourceReader extends AutoCloseable {
  /**
   * Says that every transaction below {@code txid} is finished for good, so the source may release
   * their data. It is called on one emitter, not on each, and again with the same txid after a
   * restart. A failure is only a warning.
   */
  default void cleanupBefore(long txid) throws IOException {}

  /**
   * As {@link ByteInput#columns}, for a source that can tell before any batch is read. It changes
   * nothing.
   */
  default List<Column> describe() throws IOException {
    return List.of();
  }

  /** For {@code txn check}: throws if the source plainly cannot be read. It changes nothing. */
  default void probe() throws IOException {}

  /** Releases what the emitter holds. An emitter that has thrown is closed and not used again. */
  @Override
  default void close() throws IOException {}

  /** As {@link #describe}, for the streams that the source has now. */
  default List<StreamBatch> describeStreams() throws IOException {
    return List.of();
  }
}
