package dev.txn.engine.protocol;

import static java.util.Objects.requireNonNullElseGet;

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
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Takes transactions through the processor, outside the loop: for a replay, a preview or staging
 * again.
 */
public final class Reprocessor {
  private final Processor processor;
  private final Staging staging;
  private final Retries retries;
  private final Duration timeout;

  /**
   * The attempts that were started ahead, by txid, and the outcomes that have come before they were
   * asked for.
   */
  private final Map<Long, WorkOrder> ahead = new HashMap<>();

  private final Map<WorkOrder, Outcome> ended = new HashMap<>();

  public Reprocessor(Processor processor, Staging staging, Retries retries, Duration timeout) {
    this.processor = processor;
    this.staging = staging;
    this.retries = retries;
    this.timeout = timeout;
  }

  Staging staging() {
    return staging;
  }

  Retries retries() {
    return retries;
  }

  /** Starts on what {@link #stage} will be asked for, with the same arguments. */
  public void startAhead(Transaction transaction, List<Column> columns, Pins pins) {
    ahead.put(transaction.txid(), start(transaction, columns, pins));
  }

  /** Cancels what was started ahead and not asked for. */
  public void abandon() {
    ahead.values().forEach(processor::cancel);
    ahead.clear();
  }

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

  private WorkOrder start(Transaction transaction, List<Column> columns, Pins pins) {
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
            staging.newFolder(attempt, retries.conditions().ids().get()),
            pins);
    processor.start(order);
    return order;
  }

  private Outcome.Staged attempt(Transaction transaction, List<Column> columns, Pins pins) {
    Conditions conditions = retries.conditions();
    WorkOrder order =
        requireNonNullElseGet(
            ahead.remove(transaction.txid()), () -> start(transaction, columns, pins));
    Duration deadline = conditions.ticker().elapsed().plus(timeout);
    while (!ended.containsKey(order)
        && !conditions.isStopping()
        && conditions.ticker().elapsed().compareTo(deadline) < 0) {
      processor.await(Conditions.POLL).ifPresent(outcome -> ended.put(outcome.order(), outcome));
    }
    Outcome outcome = ended.remove(order);
    if (outcome instanceof Outcome.Staged staged) {
      return staged;
    } else if (outcome instanceof Outcome.Failed failed) {
      throw failed.failure();
    }
    processor.cancel(order);
    throw conditions.isStopping() ? new Stopped() : Attempts.timedOut(timeout);
  }
}
