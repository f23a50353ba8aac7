package dev.txn.engine.loop;

import static java.util.Objects.requireNonNullElseGet;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.process.Processor;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.StoppedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs attempts outside the transaction loop, with retries and a timeout: for a replay, for a
 * preview, or to stage a prepared transaction again.
 */
public final class AttemptRunner {
  private final Processor processor;
  private final StagingFolder staging;
  private final Retrier retries;
  private final Duration timeout;

  /**
   * The attempts that were started ahead, by txid; and the outcomes that arrived before they were
   * asked for.
   */
  private final Map<Long, AttemptRequest> ahead = new HashMap<>();

  private final Map<AttemptRequest, AttemptOutcome> ended = new HashMap<>();

  public AttemptRunner(
      Processor processor, StagingFolder staging, Retrier retries, Duration timeout) {
    this.processor = processor;
    this.staging = staging;
    this.retries = retries;
    this.timeout = timeout;
  }

  StagingFolder staging() {
    return staging;
  }

  Retrier retries() {
    return retries;
  }

  /**
   * Starts an attempt early. A later call of {@link #stage} with the same arguments takes its
   * result.
   */
  public void startAhead(Transaction transaction, List<Column> columns, PinnedInput pins) {
    ahead.put(transaction.txid(), start(transaction, columns, pins));
  }

  /** Cancels the attempts that were started ahead and never asked for. */
  public void abandon() {
    ahead.values().forEach(processor::cancel);
    ahead.clear();
  }

  /**
   * Stages the transaction's rows, and falls back to the source if the kept input is damaged.
   *
   * @throws TxnException {@link Fault#SOURCE_CHANGED} if the input differs from the pinned input
   */
  public AttemptOutcome.Staged stage(
      Transaction transaction, List<Column> columns, PinnedInput pins) {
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

  private AttemptRequest start(Transaction transaction, List<Column> columns, PinnedInput pins) {
    Attempt attempt =
        new Attempt(
            transaction.txid(),
            transaction.attempts() + (transaction.status() == Status.PLANNED ? 0 : 1));
    AttemptRequest order =
        new AttemptRequest(
            attempt,
            transaction.time(),
            transaction.metadata(),
            columns,
            staging.newFolder(attempt, retries.conditions().ids().get()),
            pins);
    processor.start(order);
    return order;
  }

  private AttemptOutcome.Staged attempt(
      Transaction transaction, List<Column> columns, PinnedInput pins) {
    RunContext conditions = retries.conditions();
    AttemptRequest order =
        requireNonNullElseGet(
            ahead.remove(transaction.txid()), () -> start(transaction, columns, pins));
    Duration deadline = conditions.ticker().elapsed().plus(timeout);
    while (!ended.containsKey(order)
        && !conditions.isStopping()
        && conditions.ticker().elapsed().compareTo(deadline) < 0) {
      processor.await(RunContext.POLL).ifPresent(outcome -> ended.put(outcome.order(), outcome));
    }
    AttemptOutcome outcome = ended.remove(order);
    if (outcome instanceof AttemptOutcome.Staged staged) {
      return staged;
    } else if (outcome instanceof AttemptOutcome.Failed failed) {
      throw failed.failure();
    }
    processor.cancel(order);
    throw conditions.isStopping() ? new StoppedException() : PendingAttempts.timedOut(timeout);
  }
}
