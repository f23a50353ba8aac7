package dev.txn.api.output;

import java.io.IOException;

/** A committer that can replace all the rows of one transaction with other rows. */
public interface ReplacingCommitter extends MarkingCommitter, ReadableCommitter {
  /**
   * As {@link MarkingCommitter#commit}, and in the same atomic step drops whatever the destination
   * holds of {@link Delivery#txid}. With no rows, it only drops.
   */
  void replace(Delivery delivery) throws IOException;
}
