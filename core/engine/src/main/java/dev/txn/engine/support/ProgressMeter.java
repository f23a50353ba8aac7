package dev.txn.engine.support;

import dev.txn.api.source.Unread;
import org.jspecify.annotations.Nullable;

/** Hears how reading goes on. What a retry reads is counted again. */
public interface ProgressMeter {
  ProgressMeter NONE = new ProgressMeter() {};

  /** A pass starts, with so much to read; null if the source cannot tell. */
  default void expect(@Nullable Unread unread) {}

  /** So many more have been read. Any thread may call it, and often. */
  default void read(long bytes, long records) {}
}
