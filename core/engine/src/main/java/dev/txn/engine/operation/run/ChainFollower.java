package dev.txn.engine.operation.run;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.ErasureLog;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.operation.chain.ChainErasureGuard;
import dev.txn.engine.operation.chain.ChainOrder;
import dev.txn.engine.operation.chain.ChainRepair;
import dev.txn.engine.operation.chain.Followed;
import dev.txn.engine.operation.chain.Upstream;
import dev.txn.engine.operation.chain.UpstreamBatch;
import dev.txn.engine.operation.erase.UpstreamErasures;
import dev.txn.engine.operation.repair.Reset;
import dev.txn.engine.operation.repair.Rewind;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Txids;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;

/**
 * Does to a pipeline what was done to the one that it reads. It finds its work by comparing the two
 * logs, so after a crash the next run simply compares them again.
 */
record ChainFollower(Pipeline pipeline, CommandContext context, WriteSession session) {
  private static final Set<ErrorCode> REFUSALS =
      Set.of(
          ErrorCode.CANNOT_UNDO,
          ErrorCode.CANNOT_REPLACE,
          ErrorCode.LATER_TRANSACTIONS_NEEDED,
          ErrorCode.SOURCE_GONE);

  /** Replays the transactions whose input has changed. */
  interface Replacer {
    void replace(SortedSet<Long> changed) throws IOException;
  }

  /** If the other pipeline has erased somebody, this leaves an erasure unfinished. */
  void follow(Replacer replacer) {
    TransactionLog log = session.log();
    ChainOrder.requireNoCycle(context, pipeline.absoluteFile());
    session.finisher().finishIntent();
    try (Upstream upstream = Upstream.open(context, Upstream.settingsOf(pipeline)).orElse(null)) {
      if (upstream == null) {
        requireNothingRead(log);
        return;
      }
      ChainErasureGuard.requireColumns(pipeline, log, upstream.requireSettled());
      if (!ChainRepair.isInStep(log, upstream)) {
        follow(upstream, replacer);
      }
    } catch (IOException e) {
      throw Failures.classify(e, Fault.PERMANENT);
    }
  }

  private void follow(Upstream upstream, Replacer replacer) throws IOException {
    TransactionLog log = session.log();
    Followed target = upstream.requireOutput().asFollowed();
    String lastErasure = Followed.in(log.store()).map(Followed::erasure).orElse("");
    // After a reset, the outputs' storage may still have the rows that were taken out.
    boolean hasRead =
        log.totals().lastTxid() > 0
            || log.outputs().stream().anyMatch(output -> output.confirmed() != null);
    ChainRepair repair = ChainRepair.find(log, upstream);
    Long rewindTo = repair.rewindTo();
    if (repair.isReset()) {
      explain(upstream.label() + " was reset", "txn reset", () -> Reset.unasked(pipeline, session));
    } else if (rewindTo != null) {
      explain(
          upstream.label() + " has taken back rows that were read",
          "txn rewind --to " + rewindTo + " --accept-changed",
          () ->
              Rewind.execute(
                  pipeline,
                  context,
                  session,
                  new Rewind.Request(rewindTo, true, Set.of()),
                  all -> true));
    }
    noteLostRows(upstream);
    if (hasRead && !target.erasure().equals(lastErasure)) {
      // An erasure replays the changed transactions itself, and has ways where a replay has none.
      ErasureLog erasures = log.erasureLog();
      erasures.begin(
          UpstreamErasures.of(pipeline, session, upstream),
          erasures.unfinished().orElse(new ErasureLog.Unfinished(false)));
      target.begun(target.erasure()).saveIn(log);
      context.listener().note("people who were erased upstream are erased here too");
      return;
    } else if (!repair.changed().isEmpty()) {
      target.begun(lastErasure).saveIn(log);
      session.deliverer().checkMarks();
      session.finisher().finishPrepared();
      replace(repair.changed(), upstream, replacer);
      session.sweepStaging();
    }
    target.saveIn(log);
  }

  private void noteLostRows(Upstream upstream) {
    List<Long> lost =
        upstream.lostAbove(
            ChainRepair.newestRead(session.log()).map(UpstreamBatch::txid).orElse(0L));
    if (!lost.isEmpty()) {
      session
          .log()
          .missedWork()
          .add(
              MissedWork.unreported(
                  "",
                  null,
                  session.runContext().ticker().now(),
                  upstream.label()
                      + " has lost its record of "
                      + Txids.describe(lost)
                      + ", so those rows are not read here",
                  "they come only if that pipeline reads their input again"));
    }
  }

  private void replace(SortedSet<Long> changed, Upstream upstream, Replacer replacer)
      throws IOException {
    try {
      replacer.replace(changed);
    } catch (TxnException e) {
      throw !REFUSALS.contains(e.code())
          ? e
          : new TxnException(
              ErrorCode.UPSTREAM_OUT_OF_STEP,
              upstream.label()
                  + " has changed what was read as "
                  + Txids.describe(changed)
                  + ", and this one cannot follow: "
                  + e.getMessage(),
              "nothing was changed. Use txn replay --txid "
                  + changed.first()
                  + ".. --refetch here, with --leave for an output"
                  + " that is to keep its old rows. Or load all anew with txn reset",
              e);
    }
  }

  private void explain(String cause, String command, Runnable repair) {
    try {
      repair.run();
      context.listener().note(cause + ", and this one follows, as by " + command);
    } catch (TxnException e) {
      throw e.code() != ErrorCode.CANNOT_UNDO
          ? e
          : new TxnException(
              ErrorCode.UPSTREAM_OUT_OF_STEP,
              cause + ", and this one cannot follow unasked: " + e.getMessage(),
              "nothing was changed. Use "
                  + command
                  + " here, with --leave for an output that cannot take rows back. Past keep.undo,"
                  + " use txn reset",
              e);
    }
  }

  private void requireNothingRead(TransactionLog log) {
    ChainRepair.newestRead(log)
        .ifPresent(
            read -> {
              throw new TxnException(
                  ErrorCode.UPSTREAM_OUT_OF_STEP,
                  "the pipeline \""
                      + read.pipeline()
                      + "\" has no state, though this one has read it",
                  "bring that state back with txn restore. Or start afresh here with txn reset");
            });
  }
}
