package dev.txn.plugins.process.singer;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.source.Cursor;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows a tap's STATE messages, and says when the batch may end. */
final class TapPosition {
  private final Cursor planned;
  private final boolean isReplay;
  private final long batchRecords;
  private String state;
  private boolean isFull;

  TapPosition(Cursor planned, boolean isReplay, @Nullable Long batchRecords) {
    this.planned = planned;
    this.isReplay = isReplay;
    this.batchRecords = requireNonNullElse(batchRecords, Long.MAX_VALUE);
    this.state = planned.from();
  }

  /** The last STATE, or the one that the tap started from. */
  String state() {
    return state;
  }

  boolean hasMoved() {
    return !state.equals(planned.from());
  }

  /**
   * Whether a STATE has come after enough records; in a replay, whether the STATE is the one that
   * ended the batch before.
   */
  boolean isFull() {
    return isFull;
  }

  /**
   * Takes a STATE message that follows this many records, and tells the filters which of their
   * records it covers.
   */
  void follow(TapMessage message, long records, List<TapRepeatFilter> filters) {
    String value = new String(message.json("value"), UTF_8);
    // Taps repeat a STATE, and only a changed STATE covers the records before it.
    if (!message.has("value") || TapMessage.isSameValue(value, state)) {
      return;
    } else if (TapMessage.isSameValue(value, planned.from())) {
      state = planned.from();
      filters.forEach(TapRepeatFilter::markAllUncovered);
      isFull = false;
      return;
    }
    state = value;
    filters.forEach(TapRepeatFilter::markAllCovered);
    isFull = isReplay ? TapMessage.isSameValue(value, planned.to()) : records >= batchRecords;
  }
}
