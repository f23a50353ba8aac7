package dev.txn.api.output;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.util.List;

/**
 * Delivers transactions to one destination. One thread calls all its methods. A run delivers in
 * txid order, and only prepared transactions; a replay may deliver an older transaction.
 *
 * <p>A committer that holds no mark is at-least-once: after a crash it may get a delivery again,
 * with the same {@link Mark#delivery} to serve as an idempotency key.
 */
public interface Committer extends AutoCloseable {
  /**
   * Makes the rows durable at the destination. It is called for a transaction with no rows too.
   *
   * @throws TxnException {@link Fault#PASSING} or {@link Fault#PERMANENT} only if nothing changed;
   *     the first is retried. {@link Fault#OUTCOME_UNKNOWN} if the rows may have landed, or may yet
   * @throws IOException which counts as an unknown outcome
   */
  void commit(Delivery delivery) throws IOException;

  /** For {@code txn check}: throws if a commit plainly cannot succeed. It changes nothing. */
  default void probe() throws IOException {}

  /**
   * As {@link #probe()}, for rows with these columns. The list is empty if the columns are not
   * known yet.
   */
  default void probe(List<ResultColumn> columns) throws IOException {
    probe();
  }

  /** Releases what the committer holds. A killed process never calls it. */
  @Override
  default void close() throws IOException {}
}
