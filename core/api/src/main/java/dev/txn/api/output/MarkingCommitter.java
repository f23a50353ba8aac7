package dev.txn.api.output;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.util.Optional;

/**
 * A committer whose destination holds a {@link Mark}, one for each pipeline name. The mark tells
 * the engine after any failure whether a delivery landed, so none is lost or repeated.
 */
public interface MarkingCommitter extends Committer {
  /**
   * Reads the mark, which is empty if this pipeline has never delivered here. Before returning a
   * mark, this method completes that mark's delivery and makes it durable, since the engine then
   * treats the delivery as done. If there is no mark, it creates nothing.
   */
  Optional<Mark> recoverMark() throws IOException;

  /**
   * Reads the mark for a read-only command, such as {@code txn check}, perhaps while a run commits.
   * It writes nothing, completes no delivery, and does not fence or block the writer. A committer
   * must override this if its {@link #recoverMark} does any of those.
   */
  default Optional<Mark> peekMark() throws IOException {
    return recoverMark();
  }

  /**
   * Whether the mark is in a file on this machine. A run with nothing to deliver checks only such
   * marks, so that it connects to no server.
   */
  default boolean hasLocalMark() {
    return false;
  }

  /**
   * Stores the rows and {@link Delivery#mark} atomically, if and only if the destination shows
   * {@link Delivery#expected}. A delivery with no rows moves the mark too.
   *
   * @throws TxnException {@link Fault#STATE_MISMATCH}, with nothing changed, if it shows another
   *     mark; otherwise as {@link Committer#commit}
   */
  @Override
  void commit(Delivery delivery) throws IOException;
}
