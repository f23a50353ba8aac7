package dev.txn.api.output;

import java.io.IOException;

/**
 * A committer without a key that takes complete batches. A delivery of {@link Effect.Extent#ALL}
 * removes the rows of all lower txids in the same atomic step, and keeps them for undo.
 *
 * <p>{@link #replace} keeps them removed if the new delivery is complete too, and otherwise brings
 * them back. So a replacement without rows undoes the transaction, which the engine does newest
 * first.
 */
public interface SupersedingCommitter extends ReplacingCommitter {
  /** Says that no transaction below {@code txid} will be undone. A failure is only a warning. */
  void dropUndoBefore(long txid) throws IOException;
}
