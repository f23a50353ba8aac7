package dev.txn.engine.loop;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.log.StreamFindings;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Parts;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.Processor;
import dev.txn.engine.repair.IntentExecutor;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the oldest transaction from its staged files to its end: prepares it, commits or skips it,
 * and cleans up after it. It also finishes what an earlier process has left half delivered.
 */
public final class TransactionFinisher {
  private static final Logger LOG = LoggerFactory.getLogger(TransactionFinisher.class);
  private final LoopSettings settings;
  private final TransactionLog log;
  private final StagingFolder staging;
  private final Deliverer deliverer;
  private final Housekeeping housekeeping;
  private final PreparedRecovery recovery;
  private final Withholding withholding;
  private final RunContext context;
  private List<Column> columns;
  private RunTotals totals = RunTotals.NONE;
  private boolean marksAreChecked;
  private @Nullable TxnException failure;

  public TransactionFinisher(
      LoopSettings settings,
      TransactionLog log,
      StagingFolder staging,
      Processor processor,
      Deliverer deliverer,
      Housekeeping housekeeping,
      RunContext context) {
    this.settings = settings;
    this.columns = settings.columns();
    this.log = log;
    this.staging = staging;
    this.deliverer = deliverer;
    this.housekeeping = housekeeping;
    this.context = context;
    this.withholding = new Withholding(log, settings.plansWholeInputs(), context);
    this.recovery =
        new PreparedRecovery(
            log,
            staging,
            deliverer,
            new AttemptRunner(processor, staging, context, settings.timeout()),
            settings,
            context);
  }

  public RunTotals totals() {
    return totals;
  }

  /**
   * Whether the last pass also checked the marks on servers, which it does only when it has work.
   */
  public boolean hasCheckedAllMarks() {
    return marksAreChecked;
  }

  /**
   * Returns why the oldest transaction failed, after a pass has thrown. Empty if no transaction
   * caused the failure.
   */
  public Optional<TxnException> failure() {
    return Optional.ofNullable(failure);
  }

  /** Carries out the stored intent of a replay or a rewind, if there is one. */
  public void finishIntent() {
    if (log.intent().isPresent()) {
      deliverer.checkMarks();
      new IntentExecutor(log, staging, deliverer, context).finish();
    }
  }

  /** Commits the transaction that an earlier process left prepared, if there is one. */
  public void finishPrepared() {
    log.awaitingCommit()
        .ifPresent(
            prepared -> {
              LOG.info("transaction {} was left prepared, and is committed now", prepared.txid());
              DedupeChangeGuard.refuseWhilePrepared(log, settings.definition());
              checkMarks();
              commit(prepared, recovery::restageIfNeeded);
            });
  }

  /** Finishes whatever is half delivered, so that only planned transactions are left. */
  void beginPass() {
    marksAreChecked = false;
    if (log.isNewlyRestored()) {
      deliverer.checkMarks();
      marksAreChecked = true;
      log.confirmRestore();
    }
    finishIntent();
    housekeeping.cleanUp(log);
    housekeeping.keptInput().evictLookups(log);
    finishPrepared();
  }

  /** Lets even a pass that had no work notice a local output that was deleted or restored. */
  void endPass() {
    deliverer.peekAtLocalMarks(marksAreChecked);
  }

  /** Checks every output's mark, once in a pass, before the first transaction starts. */
  void checkMarks() {
    if (!marksAreChecked) {
      deliverer.checkMarksOfRun();
      marksAreChecked = true;
    }
  }

  /** The columns of the last prepared transaction, with which the next attempt starts. */
  List<Column> columns() {
    return columns;
  }

  void prepareAndCommit(AttemptOutcome.Staged staged) {
    List<Column> learned = log.learnedColumns();
    ColumnChanges changes = ColumnChanges.of(staged, log);
    Transaction prepared = prepare(staged);
    LOG.info(
        "transaction {} is prepared, with {} records and {} rejects",
        prepared.txid(),
        staged.input().records(),
        staged.input().rejected());
    columns = staged.columns();
    ColumnRules.describeNewColumns(learned, columns, settings.sourceTellsTypes())
        // The other pipeline has reported its columns already.
        .filter(news -> !log.identity().coordinator().equals(Pipeline.Source.CHAIN))
        .ifPresent(
            news ->
                context
                    .listener()
                    .note(context.secrets().mask("transaction " + prepared.txid() + " " + news)));
    changes.notes().forEach(note -> context.listener().note(context.secrets().mask(note)));
    changes.warnings().forEach(context::warn);
    commit(prepared, UnaryOperator.identity());
  }

  /** Records which streams the source has lost or got back, and warns once of each that is gone. */
  void notePresence(Set<String> present) {
    List<StreamState> changed =
        log.streams().stream()
            .filter(stream -> stream.isGone() == present.contains(stream.name()))
            .map(stream -> stream.withGone(!stream.isGone()))
            .toList();
    log.storeStreams(changed);
    changed.stream()
        .filter(StreamState::isGone)
        .forEach(
            stream ->
                context.warn(
                    "the source no longer has the stream \""
                        + stream.name()
                        + "\"; its outputs are left as they are"));
  }

  /** Erases a transaction that has found no input, and keeps what its emitter has stored. */
  void unplan(long txid, StreamFindings findings) {
    log.unplan(txid);
    log.keepStoreWrites(findings);
    if (!findings.storeWrites().isEmpty()) {
      housekeeping.source().cleanUpAfterEmptyBatch(log.totals());
    }
  }

  void skip(long txid, String reason) {
    finish(log.skip(txid, context.ticker().now(), context.secrets().mask(reason), Set.of()));
  }

  /** Remembers why a transaction has failed, and returns the exception that ends the pass. */
  TxnException fail(long txid, TxnException cause) {
    failure = cause;
    // In a run, a changed source ends with the same exit code as any other failure of a
    // transaction.
    return new TxnException(
        cause.fault() == Fault.STATE_MISMATCH ? Fault.STATE_MISMATCH : Fault.PERMANENT,
        "transaction " + txid + " failed: " + cause.getMessage(),
        cause.hint(),
        cause);
  }

  private Transaction prepare(AttemptOutcome.Staged staged) {
    Attempt attempt = staged.request().attempt();
    verify(
        attempt.txid() == log.totals().lastTxid() || Parts.after(staged.metadata()).isEmpty(),
        "a batch goes on after the next one was planned");
    try {
      deliverer.admit(staged.input().streams(), staged.outputs());
    } catch (TxnException e) {
      throw fail(attempt.txid(), e);
    }
    List<OutputShare> shares =
        withholding.rowsToDeliver(staged).stream()
            .map(output -> new OutputShare(output, deliverer.newMarkOfRun(), false))
            .toList();
    noteMissedWork(attempt.txid(), staged);
    try {
      return log.prepare(
          attempt, staged.metadata(), staged.toFindings(settings.definition(), shares));
    } catch (IOException | UncheckedIOException e) {
      throw fail(attempt.txid(), Failures.classify(e, Fault.PERMANENT));
    }
  }

  /** The entries count only once the transaction is prepared, so they are written before that. */
  private void noteMissedWork(long txid, AttemptOutcome.Staged staged) {
    Set<String> replaced =
        staged.outputs().stream()
            .filter(StagedOutput::replacesAll)
            .map(StagedOutput::name)
            .collect(Collectors.toSet());
    if (!replaced.isEmpty()) {
      log.missedWork().mend(txid, replaced);
    }
    for (Map.Entry<String, String> stale : staged.streams().staleOutputs().entrySet()) {
      String message =
          "output \""
              + stale.getKey()
              + "\" may hold rows that are gone or changed, since \""
              + stale.getValue()
              + "\" was truncated or altered, and the output also reads other streams";
      log.missedWork()
          .add(
              MissedWork.unreported(
                      stale.getKey(),
                      txid,
                      context.ticker().now(),
                      context.secrets().mask(message),
                      "txn resync makes it equal to the source")
                  .needingAllRows());
    }
  }

  private void commit(Transaction prepared, UnaryOperator<Transaction> restage) {
    Transaction ended;
    try {
      housekeeping.keptInput().keep(prepared);
      Transaction ready = restage.apply(prepared);
      ended = settings.skipsFailures() ? deliverer.commitOrSkip(ready) : deliverer.commit(ready);
    } catch (TxnException e) {
      throw fail(prepared.txid(), e);
    }
    finish(ended);
  }

  private void finish(Transaction transaction) {
    LOG.info("transaction {} is {}", transaction.txid(), transaction.status());
    totals = totals.with(transaction);
    context.listener().finished(transaction);
    housekeeping.cleanUp(log);
    if (transaction.status() == Status.COMMITTED) {
      housekeeping.compactor().afterCommit(transaction);
    }
  }
}
