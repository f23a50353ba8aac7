package dev.txn.engine.protocol;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.WorkOrder;
import dev.txn.engine.support.Stopped;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * Takes one transaction through the processor, outside the loop: for a replay, a preview or staging
 * again.
 */
public record Reprocessor(Processor processor, Staging staging, Retries retries, Duration timeout) {
  /**
   * Stages the rows anew, or throws {@link Fault#SOURCE_CHANGED} if it was prepared with other
   * input.
   */
  public Outcome.Staged stage(Transaction transaction, List<Column> columns) {
    return stage(transaction, columns, staging.keptInputOf(transaction));
  }

  /** Takes the input from {@code kept}, and from the source if that is empty or damaged. */
  public Outcome.Staged stage(Transaction transaction, List<Column> columns, Optional<Path> kept) {
    try {
      return retrying(transaction, columns, kept.orElse(null));
    } catch (TxnException e) {
      if (kept.isEmpty() || e.fault() != Fault.SOURCE_CHANGED) {
        throw e;
      }
      retries
          .conditions()
          .warn(
              "the kept input of transaction "
                  + transaction.txid()
                  + " is damaged, so the source is read");
      return retrying(transaction, columns, null);
    }
  }

  private Outcome.Staged retrying(
      Transaction transaction, List<Column> columns, @Nullable Path kept) {
    AtomicReference<Outcome.Staged> result = new AtomicReference<>();
    retries.run(() -> result.set(attempt(transaction, columns, kept)));
    return requireNonNull(result.get());
  }

  private Outcome.Staged attempt(
      Transaction transaction, List<Column> columns, @Nullable Path kept) {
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
            prepared == null ? null : prepared.input(),
            kept);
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
