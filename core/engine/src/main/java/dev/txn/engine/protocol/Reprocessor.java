package dev.txn.engine.protocol;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.WorkOrder;
import dev.txn.engine.support.Stopped;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** Takes one transaction through the processor, outside the loop: for a replay or a preview. */
public record Reprocessor(Processor processor, Staging staging, Retries retries, Duration timeout) {
  /**
   * Stages the rows anew, or throws {@link Fault#SOURCE_CHANGED} if it was prepared with other
   * input.
   */
  public Outcome.Staged stage(Transaction transaction, List<Column> columns) {
    AtomicReference<Outcome.Staged> result = new AtomicReference<>();
    retries.run(() -> result.set(attempt(transaction, columns)));
    return requireNonNull(result.get());
  }

  private Outcome.Staged attempt(Transaction transaction, List<Column> columns) {
    Prepared prepared = transaction.prepared();
    Conditions conditions = retries.conditions();
    Attempt attempt =
        new Attempt(transaction.txid(), transaction.attempts() + (prepared == null ? 0 : 1));
    WorkOrder order =
        new WorkOrder(
            attempt,
            transaction.time(),
            transaction.metadata(),
            columns,
            staging.newFolder(attempt, conditions.ids().get()),
            prepared == null ? null : prepared.input());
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
