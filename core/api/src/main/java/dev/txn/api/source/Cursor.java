package dev.txn.api.source;

import org.jspecify.annotations.Nullable;

/**
 * Metadata for a source that is read from a position which only the source understands.
 *
 * @param from where the batch starts
 * @param to where the next one starts. It is planned equal to {@code from}, and the emitter moves
 *     it
 * @param fromNote extra state that the emitter stored with {@code from}, if any; likewise {@code
 *     toNote}
 */
public record Cursor(String from, String to, @Nullable String fromNote, @Nullable String toNote) {
  /** Positions with no notes. */
  public Cursor(String from, String to) {
    this(from, to, null, null);
  }
}
