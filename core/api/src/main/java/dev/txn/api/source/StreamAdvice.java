package dev.txn.api.source;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a coordinator proposes for one of its streams, for {@code txn init}.
 *
 * @param place the stream's full name at the source, by which the settings can leave it out
 * @param key the columns that the source gives as the stream's key
 * @param cursor the column to read it by; null to read all its rows each time
 * @param reason why, and what this choice misses. It becomes a comment in the pipeline file
 */
public record StreamAdvice(
    String name,
    String place,
    List<String> key,
    @Nullable String cursor,
    String reason,
    Verdict verdict) {
  /** How good the proposal is. */
  public enum Verdict {
    SOUND,
    /** The user should check it before the first run. */
    DOUBTFUL,
    /** The stream cannot be read, and is to be left out. */
    LEFT_OUT
  }

  /** Copies the list. */
  public StreamAdvice {
    key = List.copyOf(key);
  }
}
