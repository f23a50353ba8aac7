package dev.txn.engine.pipeline;

import dev.txn.engine.support.Secrets;
import org.jspecify.annotations.Nullable;

/** Something wrong with the pipeline file. */
public record Problem(Place place, String message, @Nullable String hint) {
  public Problem masked(Secrets secrets) {
    return new Problem(place, secrets.mask(message), hint == null ? null : secrets.mask(hint));
  }
}
