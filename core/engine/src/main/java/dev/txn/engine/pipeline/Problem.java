package dev.txn.engine.pipeline;

import dev.txn.engine.support.Secrets;
import org.jspecify.annotations.Nullable;

/** Something wrong with the pipeline file. */
public record Problem(FilePosition place, String message, @Nullable String hint) {
  /** A message may quote a value, which may be as long as the file. */
  private static final int LONGEST = 2000;

  public Problem masked(Secrets secrets) {
    return new Problem(
        place,
        secrets.excerpt(message, LONGEST),
        hint == null ? null : secrets.excerpt(hint, LONGEST));
  }
}
