package dev.txn.engine.loop;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Mode;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.Processor;
import dev.txn.engine.repair.IntentExecutor;
import dev.txn.engine.retention.KeptInputRetention;
import dev.txn.engine.retention.UndoAndKeyExpiry;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.runtime.RunBudget;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.StoppedException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Moves transactions from planned to finished. Recovery has no separate path: a pass starts with
 * the unfinished work in the log, and continues with new input.
 */
public final class TransactionLoop {
  /** How long running attempts get to finish after a request to stop. */
  private static final Duration STOP_GRACE_PERIOD = Duration.ofSeconds(2);

  /**
   * A pass ends after this many empty batches in a row. A cursor that is a clock advances at every
   * call, and would otherwise keep the pass going forever.
   */
  private static final int MAX_EMPTY_IN_A_ROW = 3;

  private final Settings rules;
  private final TransactionLog log;
  private final StagingFolder staging;
  private final Planner planner;
  private final PendingAttempts attempts;
  private final Deliverer deliverer;
  private final SourceCleaner cleaner;
  private final KeptInputRetention retention;
  private final UndoAndKeyExpiry expiry;
  private final PreparedRecovery recovery;
  private final Retrier retrier;
  private final RunContext context;

  private List<Column> columns;
  private RunTotals totals = RunTotals.NONE;
  private int emptyInARow;
  private boolean sourceExhausted;
  private boolean marksAreChecked;
  private @Nullable TxnException failure;

  /**
   * The loop's settings, from the pipeline file and the command line.
   *
   * @param opaqueEmitter whether the emitter decides where a batch ends
   * @param definition the key of the definition in use
   * @param columns the columns to start with; empty if they are to be guessed from the first batch
   */
  public record Settings(
      Mode mode,
      boolean opaqueEmitter,
      int maxPending,
      Duration timeout,
      RunBudget budget,
      String definition,
      List<Column> columns) {
    int window() {
      return mode == Mode.OPAQUE || opaqueEmitter ? 1 : maxPending;
    }

    boolean skipsFailures() {
      return mode == Mode.NON_TRANSACTIONAL;
    }
  }

  /** The parts that the loop drives. */
  public record Collaborators(
      TransactionLog log,
      StagingFolder staging,
      Planner planner,
      Processor processor,
      Deliverer deliverer,
      SourceCleaner cleaner,
      KeptInputRetention retention,
      UndoAndKeyExpiry expiry) {}

  public TransactionLoop(Settings rules, Collaborators parts, Retrier retrier) {
    this.rules = rules;
    this.columns = rules.columns();
    this.log = parts.log();
    this.staging = parts.staging();
    this.planner = parts.planner();
    this.deliverer = parts.deliverer();
    this.cleaner = parts.cleaner();
    this.retention = parts.retention();
    this.expiry = parts.expiry();
    this.recovery =
        new PreparedRecovery(
            log,
            deliverer,
            new AttemptRunner(parts.processor(), staging, retrier, rules.timeout()),
            rules);
    this.retrier = retrier;
    this.context = retrier.context();
    this.attempts =
        new PendingAttempts(
            log,
            planner,
            parts.processor(),
            staging,
            rules.skipsFailures() ? retrier.withoutRetries() : retrier,
            rules.timeout(),
            () -> columns);
  }

  public RunTotals totals() {
    return totals;
  }

  /**
   * Finishes the unfinished work, polls the source once, and commits all the input that the poll
   * found.
   */
  public void runPass() {
    sourceExhausted = false;
    marksAreChecked = false;
    emptyInARow = 0;
    if (log.isNewlyRestored()) {
      checkMarks();
      log.confirmRestore();
    }
    finishIntent();
    cleanUp();
    retention.evictLookups(log);
    finishPrepared();
    processAll(this::resumeNext);
    if (mayStartAnother() && !sourceExhausted) {
      retrier.run(
          () -> {
            planner.refresh();
            context.listener().meter().expect(planner.unread().orElse(null));
            processAll(this::planNext);
          });
    }
    if (!marksAreChecked) {
      deliverer.peekAtLocalMarks();
    }
  }

  /**
   * Whether the last pass also checked the marks on servers, which it does only when it has work.
   */
  public boolean hasCheckedAllMarks() {
    return marksAreChecked;
  }

  /** Carries out the stored intent of a replay or a rewind, if there is one. */
  public void finishIntent() {
    if (log.intent().isPresent()) {
      deliverer.checkMarks();
      new IntentExecutor(log, staging, deliverer, retrier).finish();
    }
  }

  /** Commits the transaction that an earlier process left prepared, if there is one. */
  public void finishPrepared() {
    log.awaitingCommit()
        .ifPresent(
            prepared -> {
              DedupeChangeGuard.refuseWhilePrepared(log, rules.definition());
              checkMarks();
              commit(prepared, true);
            });
  }

  /** Whether another transaction may be started. */
  public boolean mayStartAnother() {
    return rules.budget().allowsAnother(totals.finished() + attempts.size(), context.ticker())
        && !context.isStopping();
  }

  /**
   * Returns why the oldest transaction failed, after {@link #runPass} has thrown. Empty if no
   * transaction caused the failure.
   */
  public Optional<TxnException> failure() {
    return Optional.ofNullable(failure);
  }

  private Optional<Transaction> resumeNext() {
    while (rules.skipsFailures() && log.totals().unfinished() > 0 && mayStartAnother()) {
      skip(log.totals().oldestUnfinished(), "an earlier run ended before it was done");
    }
    long txid = log.totals().oldestUnfinished() + attempts.size();
    if (txid > log.totals().lastTxid() || !mayStartAnother()) {
      return Optional.empty();
    }
    checkMarks();
    return Optional.of(log.startAttempt(txid));
  }

  private Optional<Transaction> planNext() {
    if (sourceExhausted || !planner.isReady()) {
      return Optional.empty();
    }
    checkMarks();
    return Optional.of(planner.plan());
  }

  /**
   * Keeps the window of pending transactions filled from {@code next}, and finishes them in txid
   * order until none is left.
   */
  private void processAll(Supplier<Optional<Transaction>> next) {
    TxnException planningFailure = null;
    boolean exhausted = false;
    Duration giveUpAt = null;
    try {
      while (true) {
        if (!exhausted
            && attempts.size() < rules.window()
            && mayStartAnother()
            && (rules.skipsFailures() || !attempts.hasFailure())) {
          try {
            Optional<Transaction> started = next.get();
            started.ifPresent(attempts::add);
            exhausted = started.isEmpty();
          } catch (TxnException e) {
            if (log.isInDoubt()) {
              throw e;
            }
            // The pending transactions are not affected, so they are finished before this is
            // thrown.
            planningFailure = e;
            exhausted = true;
          }
        } else if (attempts.size() == 0
            || (giveUpAt != null && context.ticker().elapsed().compareTo(giveUpAt) >= 0)) {
          break;
        } else {
          attempts.takeOldest().ifPresentOrElse(this::handleOutcome, attempts::poll);
        }
        // In non-transactional mode an abandoned attempt is lost for good, so it gets as long as it
        // needs.
        if (giveUpAt == null && context.isStopping() && !rules.skipsFailures()) {
          giveUpAt = context.ticker().elapsed().plus(STOP_GRACE_PERIOD);
        }
      }
    } finally {
      attempts.cancelAll();
    }
    if (planningFailure != null) {
      throw planningFailure;
    }
  }

  private void handleOutcome(AttemptOutcome outcome) {
    long txid = outcome.request().attempt().txid();
    if (outcome instanceof AttemptOutcome.Staged staged) {
      prepareAndCommit(staged);
    } else if (rules.skipsFailures()) {
      skip(txid, ((AttemptOutcome.Failed) outcome).failure().getMessage());
      // An opaque emitter's position has not moved, so the next transaction would repeat this one.
      sourceExhausted = rules.opaqueEmitter();
    } else if (context.isStopping()) {
      // Ctrl-C also reaches the programs that txn runs, so the stop probably caused this failure.
      throw new StoppedException();
    } else {
      throw failTransaction(txid, ((AttemptOutcome.Failed) outcome).failure());
    }
  }

  private void prepareAndCommit(AttemptOutcome.Staged staged) {
    long txid = staged.request().attempt().txid();
    if (rules.opaqueEmitter()) {
      boolean empty = staged.input().records() + staged.input().rejected() == 0;
      boolean moved = !staged.metadata().equals(staged.request().metadata());
      emptyInARow = empty ? emptyInARow + 1 : 0;
      // The limit on empty batches does not apply if the coordinator knows how much is left, since
      // it ends the pass itself.
      sourceExhausted =
          !moved
              || staged.isLast()
              || (emptyInARow == MAX_EMPTY_IN_A_ROW && planner.unread().isEmpty());
      if (!moved && empty) {
        log.unplan(txid);
        staging.discard(staged.request().folder(), context::warn);
        return;
      } else if (!moved && !staged.isLast() && !rules.skipsFailures()) {
        throw failTransaction(
            txid,
            new TxnException(
                ErrorCode.BAD_CURSOR,
                "the emitter gave records but no new position, so the next transaction would repeat"
                    + " them",
                "have it report where it stopped (a program writes that to $TXN_CURSOR_FILE), and"
                    + " run the same command again"));
      }
    }
    List<Column> learned = log.learnedColumns();
    Transaction prepared = prepare(staged);
    columns = staged.columns();
    ColumnRules.describeNewGuesses(learned, columns)
        .ifPresent(
            news ->
                context
                    .listener()
                    .note(context.secrets().mask("transaction " + txid + " " + news)));
    commit(prepared, false);
  }

  private Transaction prepare(AttemptOutcome.Staged staged) {
    AttemptRequest request = staged.request();
    List<OutputShare> shares =
        staged.outputs().stream()
            .map(output -> new OutputShare(output, deliverer.newMark(), false))
            .toList();
    try {
      return log.prepare(
          request.attempt(), staged.metadata(), staged.toFindings(rules.definition(), shares));
    } catch (IOException | UncheckedIOException e) {
      throw failTransaction(request.attempt().txid(), Failures.classify(e, Fault.PERMANENT));
    }
  }

  private void commit(Transaction prepared, boolean recovered) {
    Transaction ended;
    try {
      retention.keep(prepared);
      Transaction fit = recovered ? recovery.restageIfNeeded(prepared) : prepared;
      ended = rules.skipsFailures() ? deliverer.commitOrSkip(fit) : deliverer.commit(fit);
    } catch (TxnException e) {
      throw failTransaction(prepared.txid(), e);
    }
    finish(ended);
  }

  private void skip(long txid, String reason) {
    finish(log.skip(txid, context.ticker().now(), context.secrets().mask(reason), Set.of()));
  }

  private void finish(Transaction transaction) {
    totals = totals.with(transaction);
    context.listener().finished(transaction);
    cleanUp();
  }

  private void cleanUp() {
    retention.evict(log);
    expiry.dropExpired();
    cleaner.cleanUpFinished(log.totals());
  }

  private void checkMarks() {
    if (!marksAreChecked) {
      deliverer.checkMarks();
      marksAreChecked = true;
    }
  }

  private TxnException failTransaction(long txid, TxnException cause) {
    failure = cause;
    // In a run, a changed source is reported like any other failure of a transaction.
    return new TxnException(
        cause.fault() == Fault.STATE_MISMATCH ? Fault.STATE_MISMATCH : Fault.PERMANENT,
        "transaction " + txid + " failed: " + cause.getMessage(),
        cause.hint(),
        cause);
  }
}
