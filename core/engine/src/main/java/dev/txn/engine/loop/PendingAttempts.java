package dev.txn.engine.loop;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.DamagedInput;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.process.Processor;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Durations;
import dev.txn.engine.support.Failures;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tracks the transactions that are being processed, oldest first, and handles their timeouts and
 * retries.
 */
final class PendingAttempts {
  private static final Logger LOG = LoggerFactory.getLogger(PendingAttempts.class);
  private final TransactionLog log;
  private final Planner planner;
  private final Processor processor;
  private final StagingFolder staging;

  private final Duration timeout;
  private final Supplier<List<Column>> columns;
  private final RunContext context;
  private final Deque<Slot> slots = new ArrayDeque<>();

  /**
   * One pending transaction. It has a running attempt, or has its final outcome, or waits for its
   * next attempt.
   */
  private static final class Slot {
    private final long txid;
    private @Nullable AttemptRequest running;
    private @Nullable AttemptOutcome outcome;

    /** When the running attempt times out, or the next one starts. */
    private Duration due = Duration.ZERO;

    private int failures;

    Slot(long txid) {
      this.txid = txid;
    }
  }

  PendingAttempts(
      TransactionLog log,
      Planner planner,
      Processor processor,
      StagingFolder staging,
      RunContext context,
      Duration timeout,
      Supplier<List<Column>> columns) {
    this.columns = columns;
    this.log = log;
    this.planner = planner;
    this.processor = processor;
    this.staging = staging;

    this.timeout = timeout;
    this.context = context;
  }

  int size() {
    return slots.size();
  }

  /** Whether a transaction has failed and will not be retried. */
  boolean hasFailure() {
    return slots.stream().anyMatch(slot -> slot.outcome instanceof AttemptOutcome.Failed);
  }

  /** Starts the attempt that the log has just counted. */
  void add(Transaction transaction) {
    Slot slot = new Slot(transaction.txid());
    slots.add(slot);
    start(slot, transaction);
  }

  /**
   * Removes the oldest transaction and returns its outcome, if that outcome is final. An attempt
   * that ran with outdated columns is started again instead.
   */
  Optional<AttemptOutcome> takeOldest() {
    Slot oldest = slots.getFirst();
    AttemptOutcome outcome = oldest.outcome;
    if (outcome != null && hasOutdatedColumns(outcome)) {
      staging.discard(outcome.request().folder(), context::warn);
      oldest.outcome = null;
      start(oldest, log.startAttempt(oldest.txid));
      return Optional.empty();
    } else if (outcome != null) {
      slots.removeFirst();
    }
    return Optional.ofNullable(outcome);
  }

  /**
   * Waits briefly for an outcome. If none arrives, handles the timeouts and retries that are due.
   */
  void poll() {
    Duration wait = RunContext.POLL_INTERVAL;
    for (Slot slot : slots) {
      Duration left = slot.due.minus(context.ticker().elapsed());
      if (slot.outcome == null && left.compareTo(wait) < 0 && !context.isStopping()) {
        wait = left.isNegative() ? Duration.ZERO : left;
      }
    }
    // Outcomes come before timeouts, so that a slow commit does not time out an attempt that ended
    // in time.
    processor.await(wait).ifPresentOrElse(this::handleOutcome, this::handleTimeoutsAndRetries);
  }

  /** Cancels every attempt. The transactions stay planned. */
  void cancelAll() {
    slots.stream().map(slot -> slot.running).filter(Objects::nonNull).forEach(processor::cancel);
    slots.clear();
  }

  /** Whether an earlier transaction has added columns that this attempt did not have. */
  private boolean hasOutdatedColumns(AttemptOutcome outcome) {
    List<Column> current = columns.get();
    return !outcome.request().columns().equals(current)
        && !(outcome instanceof AttemptOutcome.Staged staged && staged.columns().equals(current));
  }

  private void handleOutcome(AttemptOutcome outcome) {
    Optional<Slot> owner =
        slots.stream().filter(slot -> outcome.request().equals(slot.running)).findFirst();
    if (owner.isEmpty() || outcome instanceof AttemptOutcome.Failed) {
      staging.discard(outcome.request().folder(), context::warn);
    }
    owner.ifPresent(slot -> endAttempt(slot, outcome));
  }

  private void handleTimeoutsAndRetries() {
    for (Slot slot : slots) {
      if (slot.outcome != null || slot.due.compareTo(context.ticker().elapsed()) > 0) {
        continue;
      }
      AttemptRequest late = slot.running;
      if (late != null) {
        processor.cancel(late);
        endAttempt(slot, new AttemptOutcome.Failed(late, timedOut(timeout)));
      } else if (!context.isStopping()) {
        start(slot, log.startAttempt(slot.txid));
      }
    }
  }

  static TxnException timedOut(Duration timeout) {
    return new TxnException(
        ErrorCode.TIMEOUT,
        "the attempt was not done after " + Durations.format(timeout),
        "raise \"timeout\" or make the batches smaller, and run the same command again");
  }

  private void start(Slot slot, Transaction transaction) {
    Attempt attempt = transaction.lastAttempt();
    AttemptRequest request =
        new AttemptRequest(
            attempt,
            transaction.time(),
            transaction.metadata(),
            columns.get(),
            staging.newFolder(attempt, context.ids().get()),
            PinnedInput.NONE);
    slot.running = request;
    slot.due = context.ticker().elapsed().plus(timeout);
    LOG.info("transaction {}: attempt {} starts", attempt.txid(), attempt.number());
    processor.start(request);
  }

  private void endAttempt(Slot slot, AttemptOutcome outcome) {
    slot.running = null;
    if (outcome instanceof AttemptOutcome.Failed ended) {
      LOG.debug("transaction {}: the attempt has failed", slot.txid, ended.failure());
    }
    if (!(outcome instanceof AttemptOutcome.Failed failed)) {
      slot.outcome = outcome;
    } else if (failed.failure() instanceof DamagedInput damage
        && planner.leaveOut(slot.txid, damage)) {
      start(slot, log.startAttempt(slot.txid));
    } else if (context.retrier().allowsRetry(failed.failure(), ++slot.failures)
        && !context.isStopping()) {
      Duration wait =
          context
              .retrier()
              .announceRetry(
                  Failures.withPlace("transaction " + slot.txid, failed.failure()), slot.failures);
      slot.due = context.ticker().elapsed().plus(wait);
    } else {
      slot.outcome =
          new AttemptOutcome.Failed(
              outcome.request(), Retrier.asPermanent(failed.failure(), slot.failures));
    }
  }
}
