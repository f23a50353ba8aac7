package dev.txn.engine.protocol;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Pins;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.WorkOrder;
import dev.txn.engine.support.Stopped;
import java.time.Duration;
import java.util.List;

/**
 * Takes one transaction through the processor, outside the loop: for a replay, a preview or staging
 * again.
 */
public record Reprocessor(Processor processor, Staging staging, Retries retries, Duration timeout) {
  /**
   * Stages the rows anew, from the source if kept input is damaged.
   *
   * @throws TxnException {@link Fault#SOURCE_CHANGED} if the input is not as it is pinned
   */
  public Outcome.Staged stage(Transaction transaction, List<Column> columns, Pins pins) {
    try {
      return retries.get(() -> attempt(transaction, columns, pins));
    } catch (TxnException e) {
      if (pins.kept() == null || e.fault() != Fault.SOURCE_CHANGED) {
        throw e;
      }
      retries
          .conditions()
          .warn(
              "the kept input of transaction "
                  + transaction.txid()
                  + " is damaged, so the source is read");
      return retries.get(() -> attempt(transaction, columns, pins.fromSource()));
    }
  }

  private Outcome.Staged attempt(Transaction transaction, List<Column> columns, Pins pins) {
    Conditions conditions = retries.conditions();
    Attempt attempt =
        new Attempt(
            transaction.txid(),
            transaction.attempts() + (transaction.status() == Status.PLANNED ? 0 : 1));
    WorkOrder order =
        new WorkOrder(
            attempt,
            transaction.time(),
            transaction.metadata(),
            columns,
            staging.newFolder(attempt, conditions.ids().get()),
            pins);
    Duration deadline = conditions.ticker().elapsed().plus(timeout);
    processor.start(order);
    while (!conditions.isStopping() && conditions.ticker().elapsed().compareTo(deadline) < 0) {
      Outcome outcome =
          processor
              .await(Conditions.POLL)
              .filter(ended -> ended.order().equals(order))
              .orElse(null);
      if (outcome instanceof Outcome.Staged staged) {
        return staged;
      } else if (outcome instanceof Outcome.Failed failed) {
        throw failed.failure();
      }
    }
    processor.cancel(order);
    throw conditions.isStopping() ? new Stopped() : Attempts.timedOut(timeout);
  }
}
