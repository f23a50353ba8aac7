package dev.txn.api.output;

import java.io.IOException;
import java.util.Set;

/**
 * A committer that merges rows by {@link FileLayout#keying}, and remembers what each delivery
 * overwrote. The engine undoes transactions newest first, and delivers them in txid order.
 */
public interface KeyedCommitter extends Committer {
  /** The transactions whose rows it has merged, and can still take back. */
  Set<Long> undoableTxids() throws IOException;

  /**
   * Puts back what {@link Delivery#txid} overwrote, in one atomic step with the mark, as {@link
   * MarkingCommitter#commit} would. If it does not have that transaction, only the mark moves.
   */
  void undo(Delivery delivery) throws IOException;

  /**
   * The transactions whose rows are no longer as they left them, though no later one has touched
   * those. It may know of none.
   */
  default Set<Long> alteredTxids() throws IOException {
    return Set.of();
  }

  /** Says that no transaction below {@code txid} will be undone. A failure is only a warning. */
  void dropUndoBefore(long txid) throws IOException;
}
