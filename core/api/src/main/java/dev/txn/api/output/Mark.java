package dev.txn.api.output;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.util.UUID;

/**
 * Identifies the newest delivery at a destination. A committer stores the mark and compares it as a
 * whole.
 *
 * @param pipeline the random id that the pipeline got when its state was created
 * @param highestTxid the highest txid that had been issued, which may be above the one delivered
 * @param delivery a unique id, generated when the transaction is prepared and again for each replay
 */
public record Mark(UUID pipeline, long highestTxid, UUID delivery) {
  /**
   * The failure of a compare-and-set. {@code place} follows the words "the mark", as in "in out".
   */
  public static TxnException unexpected(String place) {
    return new TxnException(
        ErrorCode.MARK_MISMATCH, "the mark " + place + " is not the one expected");
  }

  /** Refuses a mark that was stored in a format above {@code newestKnown}. */
  public static void requireKnownFormat(String place, long format, int newestKnown) {
    if (format > newestKnown) {
      throw new TxnException(
          ErrorCode.STATE_TOO_NEW,
          "the mark "
              + place
              + " has format "
              + format
              + ", and this txn reads formats up to "
              + newestKnown,
          "a newer txn wrote it; upgrade txn. Nothing was changed");
    }
  }
}
