package dev.txn.engine.pipeline;

import dev.txn.engine.support.Secrets;
import org.jspecify.annotations.Nullable;

/** Describes one error or warning in the pipeline file, with its position and a hint. */
public record Problem(FilePosition place, String message, @Nullable String hint) {
  /** Messages are cut to this length, since one may quote a value as long as the whole file. */
  private static final int MAX_LENGTH = 2000;

  public Problem masked(Secrets secrets) {
    return new Problem(
        place,
        secrets.excerpt(message, MAX_LENGTH),
        hint == null ? null : secrets.excerpt(hint, MAX_LENGTH));
  }
}
