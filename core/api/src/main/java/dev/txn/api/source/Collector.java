package dev.txn.api.source;

import dev.txn.api.rows.RowWriter;
import java.io.IOException;
import java.nio.file.Path;

/**
 * Takes the batch of one attempt, as bytes or as rows. It is valid only during {@code emitBatch},
 * and on that call's thread. Its methods may block while the SQL catches up, and throw {@link
 * TxnException} when the attempt cannot succeed; the emitter lets that pass through.
 */
public interface Collector {
  /**
   * Opens {@code input}, reads it to its end and closes it. On the way the engine digests the bytes
   * and decodes them in the format that {@link SourceReaderFactory#format} named.
   */
  void collect(ByteInput input) throws IOException;

  /**
   * Starts a run of typed rows, which lasts until the next call on this collector. The engine
   * digests the values.
   *
   * @param source what messages and rejects call the place that the rows come from
   */
  RowWriter rows(String source);

  /**
   * Called by an {@link OpaqueEmitter} that has read all that the source has for now, to make this
   * transaction the last of its pass. The transaction may then have records without a new position,
   * in which case the emitter is responsible for any repeats.
   */
  default void endOfSource() {}

  /**
   * A private folder for this attempt's temporary files. The engine removes it, after a crash too.
   */
  Path scratchFolder() throws IOException;

  /**
   * Runs {@code action} on another thread if the attempt is ended early, or at once if it has been.
   * Use it to abort a call that ignores interrupts.
   */
  void onCancel(Runnable action);

  /**
   * Whether the engine will compare the input with a stored digest. An emitter then need not make
   * sure that the input is complete, since only the right input can pass.
   */
  boolean isReplay();

  /**
   * Whether this is a replay that takes the source as it now is. Its input is not compared with a
   * digest, and the transaction may have been cleaned up at the source.
   */
  default boolean acceptsChanged() {
    return false;
  }
}
