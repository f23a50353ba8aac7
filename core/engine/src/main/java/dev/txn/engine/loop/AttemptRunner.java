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
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.StoppedException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs attempts outside the transaction loop, with retries and a timeout: for a replay, for a
 * preview, or to stage a prepared transaction again.
 */
public final class AttemptRunner {
  private static final Logger LOG = LoggerFactory.getLogger(AttemptRunner.class);
  private final Processor processor;
  private final StagingFolder staging;
  private final RunContext context;
  private final Duration timeout;

  /**
   * The attempts that were started ahead, by txid; and the outcomes that arrived before they were
   * asked for.
   */
  private final Map<Long, AttemptRequest> startedAhead = new HashMap<>();

  private final Map<AttemptRequest, AttemptOutcome> outcomes = new HashMap<>();

  public AttemptRunner(
      Processor processor, StagingFolder staging, RunContext context, Duration timeout) {
    this.processor = processor;
    this.staging = staging;
    this.context = context;
    this.timeout = timeout;
  }

  /**
   * Starts an attempt early. A later call of {@link #stage} with the same arguments takes its
   * result.
   */
  public void startAhead(Transaction transaction, List<Column> columns, PinnedInput pinned) {
    startedAhead.put(transaction.txid(), start(transaction, columns, pinned));
  }

  /** Cancels the attempts that were started ahead and never asked for. */
  public void cancelStartedAhead() {
    startedAhead.values().forEach(processor::cancel);
    startedAhead.clear();
  }

  /**
   * Stages the transaction's rows, and falls back to the source if the kept input is damaged.
   *
   * @throws TxnException {@link Fault#SOURCE_CHANGED} if the input differs from the pinned input
   */
  public AttemptOutcome.Staged stage(
      Transaction transaction, List<Column> columns, PinnedInput pinned) {
    try {
      return context.retrier().get(() -> runAttempt(transaction, columns, pinned));
    } catch (TxnException e) {
      if (pinned.kept() == null || e.fault() != Fault.SOURCE_CHANGED) {
        throw e;
      }
      context.warn(
          "the kept input of transaction "
              + transaction.txid()
              + " is damaged, so the source is read");
      return context.retrier().get(() -> runAttempt(transaction, columns, pinned.fromSource()));
    }
  }

  private AttemptRequest start(Transaction transaction, List<Column> columns, PinnedInput pinned) {
    Attempt attempt =
        new Attempt(
            transaction.txid(),
            transaction.attempts() + (transaction.status() == Status.PLANNED ? 0 : 1));
    AttemptRequest request =
        new AttemptRequest(
            attempt,
            transaction.time(),
            transaction.metadata(),
            columns,
            staging.newFolder(attempt, context.ids().get()),
            pinned);
    LOG.info(
        "transaction {} is read from {}",
        attempt.txid(),
        pinned.kept() == null ? "the source" : "its kept input");
    processor.start(request);
    return request;
  }

  private AttemptOutcome.Staged runAttempt(
      Transaction transaction, List<Column> columns, PinnedInput pinned) {

    AttemptRequest request =
        requireNonNullElseGet(
            startedAhead.remove(transaction.txid()), () -> start(transaction, columns, pinned));
    Duration deadline = context.ticker().elapsed().plus(timeout);
    while (!outcomes.containsKey(request)
        && !context.isStopping()
        && context.ticker().elapsed().compareTo(deadline) < 0) {
      processor
          .await(RunContext.POLL_INTERVAL)
          .ifPresent(outcome -> outcomes.put(outcome.request(), outcome));
    }
    AttemptOutcome outcome = outcomes.remove(request);
    if (outcome instanceof AttemptOutcome.Staged staged) {
      return staged;
    } else if (outcome instanceof AttemptOutcome.Failed failed) {
      throw failed.failure();
    }
    processor.cancel(request);
    throw context.isStopping() ? new StoppedException() : PendingAttempts.timedOut(timeout);
  }
}
