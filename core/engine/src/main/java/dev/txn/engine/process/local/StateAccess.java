package dev.txn.engine.process.local;

import dev.txn.engine.log.DedupeView;
import dev.txn.engine.statedir.KeptLookups;

/**
 * What attempts know of other transactions.
 *
 * @param keepsLookups false for a command that changes nothing
 */
public record StateAccess(DedupeView keys, KeptLookups lookups, boolean keepsLookups) {
  /** For an attempt that is away from the state, and so cannot have {@code dedupe}. */
  public static StateAccess ofLookups(KeptLookups lookups) {
    return new StateAccess(DedupeView.none(), lookups, false);
  }
}
