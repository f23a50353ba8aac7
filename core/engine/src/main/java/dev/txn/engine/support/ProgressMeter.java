package dev.txn.engine.support;

import dev.txn.api.source.Unread;
import org.jspecify.annotations.Nullable;

/** Receives the progress of reading the source. Input that a retry reads is counted again. */
public interface ProgressMeter {
  ProgressMeter NONE = new ProgressMeter() {};

  /**
   * Announces a pass and how much it has to read. {@code unread} is null if the source cannot tell.
   */
  default void expect(@Nullable Unread unread) {}

  /** Adds to the bytes and records read so far. Any thread may call this, and often. */
  default void read(long bytes, long records) {}

  /**
   * Adds to the records read so far, which are of this stream. Its name is empty if it has none.
   */
  default void read(String stream, long records) {
    read(0, records);
  }
}
