package dev.txn.engine.protocol;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.WorkOrder;
import dev.txn.engine.support.Stopped;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;

/** Runs a finished transaction's input through the processor again, for a replay. */
public record Reprocessor(Processor processor, Staging staging, Retries retries, Duration timeout) {
  /** Stages the rows anew, or throws {@link Fault#SOURCE_CHANGED} if the input is not as it was. */
  public Outcome.Staged stage(Transaction transaction) {
    AtomicReference<Outcome.Staged> result = new AtomicReference<>();
    retries.run(() -> result.set(attempt(transaction)));
    return requireNonNull(result.get());
  }

  private Outcome.Staged attempt(Transaction transaction) {
    Conditions conditions = retries.conditions();
    Attempt attempt = new Attempt(transaction.txid(), transaction.attempts() + 1);
    WorkOrder order =
        new WorkOrder(
            attempt,
            transaction.time(),
            transaction.metadata(),
            staging.newFolder(attempt, conditions.ids().get()),
            transaction.requirePrepared().input());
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
