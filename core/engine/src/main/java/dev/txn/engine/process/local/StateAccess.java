package dev.txn.engine.process.local;

import dev.txn.engine.log.DedupeView;
import dev.txn.engine.statedir.KeptLookups;

/**
 * Gives attempts the parts of the state that they need: dedupe keys and kept lookups.
 *
 * @param keepsLookups false for a command that changes nothing
 */
public record StateAccess(DedupeView keys, KeptLookups lookups, boolean keepsLookups) {
  /** For an attempt on a machine without the state, which therefore cannot use {@code dedupe}. */
  public static StateAccess ofLookups(KeptLookups lookups) {
    return new StateAccess(DedupeView.none(), lookups, false);
  }
}
