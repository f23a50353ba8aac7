package dev.txn.engine.process;

import dev.txn.engine.log.KeptLookups;
import dev.txn.engine.log.KeyHistory;

/**
 * What attempts know of other transactions.
 *
 * @param keepsLookups false for a command that changes nothing
 */
public record Memory(KeyHistory keys, KeptLookups lookups, boolean keepsLookups) {
  /** For an attempt that is away from the state, and so cannot have {@code dedupe}. */
  public static Memory ofLookups(KeptLookups lookups) {
    return new Memory(KeyHistory.none(), lookups, false);
  }
}
