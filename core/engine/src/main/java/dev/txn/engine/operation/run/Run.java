package dev.txn.engine.operation.run;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.loop.RunTotals;
import dev.txn.engine.loop.TransactionFinisher;
import dev.txn.engine.loop.TransactionLoop;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.PastRun;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.chain.Followed;
import dev.txn.engine.operation.erase.Erase;
import dev.txn.engine.operation.inspect.SourceBacklog;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.DroppedColumnsWarning;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Mode;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.process.local.LookupFiles;
import dev.txn.engine.runtime.RunBudget;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.StoppedException;
import dev.txn.engine.support.Ticker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Runs {@code txn run}, which moves new input through the SQL to the outputs. */
public final class Run {
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(1);

  private final Pipeline pipeline;
  private final CommandContext context;
  private final Confirmation confirmation;

  /** What the sessions that have ended did. An erasure ends one in the middle of a run. */
  private RunTotals totals = new RunTotals(0, 0, 0, 0);

  private long replaced;
  private boolean isCaughtUp;
  private @Nullable TxnException erasureFailure;

  /**
   * The limits that end a run.
   *
   * @param follow whether to keep polling the source until a stop is requested
   */
  public record Limits(boolean follow, RunBudget budget) {}

  /**
   * What this run did.
   *
   * @param committed a number of transactions, as are {@code skipped} and {@code unfinished}
   * @param lastCommitted the last txid that any run has committed; 0 if there is none
   * @param halfDelivered the prepared txid, which some outputs may have already; 0 if there is none
   * @param differences how many inputs have changed since they were read
   * @param replaced how many past transactions had their rows replaced because their input changed
   * @param stopped whether the run ended on a request to stop
   * @param outOfTime whether the budget's time has run out
   * @param uncheckedOutputs the outputs whose marks were not checked, since a run with nothing to
   *     do contacts no server, and opens no Iceberg table
   * @param failure why the run ended early; null if it did not fail
   */
  public record Result(
      String pipeline,
      long committed,
      long skipped,
      long records,
      long rejected,
      long lastCommitted,
      long unfinished,
      long halfDelivered,
      long differences,
      long replaced,
      boolean stopped,
      boolean outOfTime,
      List<String> uncheckedOutputs,
      @Nullable TxnException failure) {}

  /** Creates a run that has nobody to ask. */
  public Run(Pipeline pipeline, CommandContext context) {
    this(pipeline, context, consequences -> false);
  }

  public Run(Pipeline pipeline, CommandContext context, Confirmation confirmation) {
    this.confirmation = confirmation;
    this.pipeline = pipeline;
    this.context = context;
  }

  /**
   * Runs the pipeline. Throws if the run cannot begin; a later failure is returned in the result.
   */
  public Result execute(Limits limits) {
    Instant start = Ticker.SYSTEM.now();
    Optional<Result> ended = runUnless(true, limits);
    while (ended.isEmpty()) {
      ended = runUnless(finishErasure(), limits);
    }
    Result result = ended.get();
    StateFolder state = new StateFolder(pipeline.state());
    state
        .runHistory()
        .add(
            new PastRun(
                start,
                Ticker.SYSTEM.now(),
                result.failure() == null && result.differences() == 0
                    ? PastRun.Outcome.DONE
                    : PastRun.Outcome.FAILED,
                result.records(),
                result.rejected(),
                isCaughtUp || result.stopped()
                    ? null
                    : SourceBacklog.leftBehind(pipeline, context).orElse(null)));
    return result;
  }

  /**
   * Returns empty as soon as an erasure is unfinished, if {@code stopsAtErasure} is set. Finishing
   * it needs the state closed.
   */
  private Optional<Result> runUnless(boolean stopsAtErasure, Limits limits) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          try (WriteSession writer = new WriteSession(pipeline, context)) {
            Optional<Followed> before = followedIn(writer);
            // An erasure that has failed gets another try once the upstream pipeline has moved on.
            BooleanSupplier mustErase =
                () ->
                    writer.log().erasureLog().unfinished().isPresent()
                        && (stopsAtErasure || !followedIn(writer).equals(before));
            if (mustErase.getAsBoolean()) {
              context.listener().note("an unfinished erasure is finished first");
              return Optional.empty();
            }
            return Optional.of(execute(writer, limits, mustErase))
                .filter(result -> result.failure() != null || !mustErase.getAsBoolean());
          }
        });
  }

  /**
   * Returns false if the erasure fails. That need not stop the run, since the erased records stay
   * out of new transactions meanwhile.
   */
  private boolean finishErasure() {
    try {
      erasureFailure = null;
      Erase.finishInterrupted(pipeline, context);
      return true;
    } catch (TxnException e) {
      erasureFailure = e;
      return false;
    }
  }

  private Optional<Followed> followedIn(WriteSession writer) {
    return pipeline.source().readsPipeline() ? Followed.in(writer.log().store()) : Optional.empty();
  }

  private void reportFailedErasure(WriteSession writer) {
    TxnException failure = erasureFailure;
    if (failure != null) {
      writer
          .sourceChanges()
          .reportDifference(
              "the erasure is still unfinished: " + failure.getMessage(),
              requireNonNullElse(failure.hint(), "remove the cause, and the next run tries again"));
    }
  }

  private Result execute(WriteSession writer, Limits limits, BooleanSupplier mustErase) {
    TransactionLog log = writer.log();
    RunContext runContext = writer.runContext();
    TransactionFinisher finisher = writer.finisher();
    new StateFolder(pipeline.state()).lastRefusal().clear();
    warnOfSettings(writer);
    reportFailedErasure(writer);
    RunRepairs repairs = new RunRepairs(pipeline, context, writer, confirmation);
    TxnException failure = null;
    try {
      runPasses(writer, repairs, limits, mustErase);
    } catch (RuntimeException e) {
      failure = pipeline.secrets().mask(Failures.classify(e, Fault.PERMANENT));
      // What is wrong with the file's use of streams shows only once the source has named them.
      if (pipeline.hasStreams() && failure.code().fault() == Fault.WRONG_USAGE) {
        failure = new TxnException(failure.code(), failure.getMessage(), failure.hint(), failure);
      }
      recordFailure(failure, finisher, log);
    }
    totals = totals.plus(finisher.totals());
    replaced += repairs.replaced();
    LogTotals after = log.totals();
    return new Result(
        pipeline.name(),
        totals.committed(),
        totals.skipped(),
        totals.records(),
        totals.rejected(),
        after.lastCommitted(),
        after.unfinished(),
        log.awaitingCommit()
            .filter(each -> each.outputShares().size() > 1)
            .map(Transaction::txid)
            .orElse(0L),
        writer.sourceChanges().differences(),
        replaced,
        runContext.isStopping(),
        limits.budget().isOutOfTime(runContext.ticker()),
        writer.declaredOutputs().stream()
            .map(OutputReconciler.Declared::destination)
            .filter(output -> output.hasRemoteMark() && !finisher.hasCheckedAllMarks())
            .map(output -> Template.declaredName(output.name()))
            .distinct()
            .toList(),
        failure);
  }

  /**
   * Repeats the warnings of {@code txn check} that point to wrong rows, since not every user runs
   * that command.
   */
  private void warnOfSettings(WriteSession writer) {
    List<Problem> doubts =
        new ArrayList<>(DroppedColumnsWarning.find(pipeline, writer.log()).stream().toList());
    if (writer.isNewDefinition()) {
      doubts.addAll(pipeline.literalPlaceholders());
      doubts.addAll(SqlEngine.mergeHazards(pipeline));
      doubts.addAll(LateMirrorWarning.find(pipeline, writer.log()));
    }
    doubts.stream()
        .map(doubt -> doubt.masked(pipeline.secrets()))
        .forEach(doubt -> context.listener().warning(doubt.message(), doubt.hint()));
  }

  /**
   * A user who corrects a lookup after a failed commit expects the next run to join the new one.
   */
  private void warnOfOldLookups(Transaction prepared) {
    for (String name :
        LookupFiles.findChanged(pipeline, prepared.requirePrepared().input().lookups())) {
      context
          .listener()
          .warning(
              "transaction "
                  + prepared.txid()
                  + " was prepared before the lookup \""
                  + name
                  + "\" changed, and keeps the old version",
              "let it commit, if need be with --max-rejects N. Then join the new one with txn"
                  + " replay --txid "
                  + prepared.txid()
                  + ".. --current-lookups");
    }
  }

  private void runPasses(
      WriteSession writer, RunRepairs repairs, Limits limits, BooleanSupplier mustErase) {
    TransactionLoop loop =
        writer.newLoop(
            new RunBudget(limits.budget().maxTxns() - totals.finished(), limits.budget().endsAt()));
    TransactionLog log = writer.log();
    RunContext runContext = writer.runContext();
    context.warnIfHalfChanged(log);
    log.intent()
        .ifPresent(
            intent ->
                runContext
                    .listener()
                    .note("an unfinished " + intent.command() + " is finished first"));
    log.awaitingCommit().ifPresent(this::warnOfOldLookups);
    Runnable pass = () -> runPass(writer, repairs, loop, mustErase);
    try {
      do {
        if (limits.follow()) {
          repairs.waitingForUpstream(pass);
        } else {
          pass.run();
        }
      } while (limits.follow()
          && !mustErase.getAsBoolean()
          && loop.mayStartAnother()
          && runContext.pause(POLL_INTERVAL)
          && !limits.budget().isOutOfTime(runContext.ticker()));
    } catch (StoppedException e) {
      verify(runContext.isStopping(), "a run stopped unasked");
    }
  }

  private void runPass(
      WriteSession writer, RunRepairs repairs, TransactionLoop loop, BooleanSupplier mustErase) {
    TransactionLog log = writer.log();
    RunContext runContext = writer.runContext();
    StateFolder state = new StateFolder(pipeline.state());
    if (!state.exists()) {
      throw new TxnException(
          ErrorCode.STATE_DAMAGED,
          "the state in " + pipeline.state() + " was removed during the run",
          "bring it back");
    }
    long committed = log.totals().committed();
    Instant start = Ticker.SYSTEM.now();
    isCaughtUp = false;
    repairs.followUpstream();
    if (mustErase.getAsBoolean()) {
      return;
    }
    do {
      loop.runPass();
    } while (repairs.reloadIfNeeded());
    log.missedWork().reportNew(writer.sourceChanges()::reportDifference);
    isCaughtUp = loop.hasDrainedSource();
    if (isCaughtUp) {
      state.caughtUp().record(start);
      log.dedupeKeys().unpinAll();
    }
    repairs.replaceChanged();
    writer.compactor().afterPass();
    if (!runContext.isStopping() || log.totals().committed() > committed) {
      recordSuccess(log, state, writer.sourceChanges().takeFirstDifference());
    }
  }

  /**
   * Records a successful pass. A difference does not stop the run, but needs a person's attention,
   * so it is stored as the last error.
   */
  private void recordSuccess(
      TransactionLog log, StateFolder state, Optional<RunFailure> difference) {
    state.lastRefusal().clear();
    if (difference.isEmpty()) {
      log.clearFailure();
    } else if (!log.lastFailure()
        .map(RunFailure::message)
        .equals(difference.map(RunFailure::message))) {
      log.recordFailure(difference.get(), null);
    }
    // If every transaction is being skipped, the idle passes between them must not make the
    // pipeline look healthy.
    boolean isLosing =
        pipeline.source().mode() == Mode.NON_TRANSACTIONAL
            && log.find(log.totals().lastTxid())
                .filter(last -> last.status() == Status.SKIPPED)
                .isPresent();
    if (!isLosing) {
      state.lastSuccess().record(Ticker.SYSTEM.now());
    }
  }

  private void recordFailure(
      TxnException failure, TransactionFinisher finisher, TransactionLog log) {
    if (!log.isInDoubt()) {
      try {
        log.recordFailure(
            RunFailure.of(Ticker.SYSTEM.now(), failure),
            finisher.failure().map(at -> pipeline.secrets().mask(at.getMessage())).orElse(null));
      } catch (TxnException e) {
        failure.addSuppressed(e);
      }
    }
  }
}
