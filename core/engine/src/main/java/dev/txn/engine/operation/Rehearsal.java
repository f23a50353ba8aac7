package dev.txn.engine.operation;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.Unread;
import dev.txn.engine.log.KeyHistory;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.LocalProcessor;
import dev.txn.engine.process.Memory;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Pins;
import dev.txn.engine.process.Sampler;
import dev.txn.engine.protocol.Conditions;
import dev.txn.engine.protocol.Planner;
import dev.txn.engine.protocol.Reprocessor;
import dev.txn.engine.rows.FieldSurvey;
import dev.txn.engine.support.Ticker;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Plans what a run would do next, on a copy of the log that is thrown away, with a temporary folder
 * for files.
 */
final class Rehearsal implements AutoCloseable, Iterator<Transaction> {
  private final Pipeline pipeline;
  private final Host host;
  private final TransactionLog log;
  private final CoordinatorServices services;
  private final Planner planner;
  private final Staging ofState;
  private @Nullable Function<Transaction, Optional<Path>> kept;
  private @Nullable Staging scratch;
  private @Nullable LocalProcessor processor;
  private boolean hasLooked;

  /**
   * Rehearses over {@code real}, which stays open meanwhile, or over a new state if that is null.
   */
  Rehearsal(Pipeline pipeline, Host host, @Nullable TransactionLog real) {
    this.pipeline = pipeline;
    this.host = host;
    this.ofState = new StateFolder(pipeline.state()).staging();
    this.log =
        real != null
            ? real.scratchCopy()
            : TransactionLog.scratch(WriteAccess.newIdentity(pipeline));
    Conditions conditions = host.conditionsFor(pipeline);
    this.services =
        new CoordinatorServices(
            pipeline, log, host, pipeline.source().columns().inUse(log.learnedColumns()));
    this.planner =
        new Planner(() -> pipeline.source().coordinator().open(services), log, conditions);
    log.awaitingCommit().ifPresent(prepared -> log.commit(prepared.txid(), Ticker.SYSTEM.now()));
  }

  /**
   * The columns that the next transaction starts with: declared, kept in the state, or guessed now.
   */
  static List<Column> columns(Pipeline pipeline, Host host, @Nullable TransactionLog real) {
    List<Column> known =
        pipeline.source().columns().inUse(real == null ? List.of() : real.learnedColumns());
    if (!known.isEmpty()) {
      return known;
    }
    return pipeline.source().emitter().factory().isFreeToRead()
        ? sample(pipeline, host, real).columns()
        : described(pipeline, host);
  }

  /** None, if the source cannot be asked: the run or the check reports that in its place. */
  private static List<Column> described(Pipeline pipeline, Host host) {
    try (OpaqueEmitter<JsonNode> emitter =
        pipeline.source().emitter().open(host.silenced().surroundingsOf(pipeline))) {
      FieldSurvey survey = new FieldSurvey(List.of());
      survey.announce(emitter.describe());
      return survey.columns(pipeline.source().columns());
    } catch (IOException | TxnException e) {
      return List.of();
    }
  }

  static Sampler.Sample sample(Pipeline pipeline, Host host, @Nullable TransactionLog real) {
    Host silent = host.silenced();
    try (Rehearsal rehearsal = new Rehearsal(pipeline, silent, real)) {
      return Sampler.take(
          pipeline, silent.surroundingsOf(pipeline), rehearsal, rehearsal.scratch().root());
    }
  }

  /** Opens the state for reading, or gives null if the pipeline has not run. */
  static @Nullable TransactionLog openIfAny(Pipeline pipeline) {
    StateFolder state = new StateFolder(pipeline.state());
    if (state.isUnused()) {
      return null;
    }
    TransactionLog log = state.openForReading();
    try {
      WriteAccess.requireOwner(pipeline, log.identity());
    } catch (TxnException e) {
      log.close();
      throw e;
    }
    return log;
  }

  @Override
  public boolean hasNext() {
    if (log.progress().unfinished() > 0) {
      return true;
    } else if (!hasLooked) {
      planner.refresh();
      hasLooked = true;
    }
    return planner.isReady();
  }

  /** Lets the coordinator say what is wrong with its source. */
  void checkSource() {
    passOverUnfinished();
    if (!hasLooked) {
      planner.refresh();
      hasLooked = true;
    }
    planner.checkSource();
  }

  /** What the source holds beyond all that is planned. */
  Optional<Unread> unread() {
    passOverUnfinished();
    services.skipPauses();
    planner.refresh();
    return planner.unread();
  }

  @Override
  public Transaction next() {
    Transaction next =
        log.progress().unfinished() > 0
            ? log.startAttempt(log.progress().oldestUnfinished())
            : planner.plan();
    log.skip(next.txid(), Ticker.SYSTEM.now(), "rehearsed", Set.of());
    return next;
  }

  private void passOverUnfinished() {
    while (log.progress().unfinished() > 0) {
      next();
    }
  }

  /** Runs a transaction through the pipeline's SQL. Its files last until this is closed. */
  Outcome.Staged stage(Transaction transaction, List<Column> columns, UnaryOperator<Pins> loosen) {
    if (kept == null) {
      kept = ofState.findKeptInput();
    }
    Pins pins = loosen.apply(Pins.of(transaction, kept.apply(transaction)));
    return new Reprocessor(
            processor(), scratch(), host.retriesFor(pipeline), pipeline.policy().timeout())
        .stage(transaction, columns, pins);
  }

  void discard(Outcome.Staged staged) {
    scratch().discard(staged.order().folder(), host.conditionsFor(pipeline)::warn);
  }

  LocalProcessor processor() {
    if (processor == null) {
      processor =
          new LocalProcessor(
              pipeline,
              host.surroundingsOf(pipeline),
              scratch().spillFolder(),
              new Memory(new KeyHistory(log), ofState.lookups(), false));
    }
    return processor;
  }

  @Override
  public void close() {
    planner.close();
    if (processor != null) {
      processor.close();
    }
    if (scratch != null) {
      scratch.discard(scratch.root(), host.conditionsFor(pipeline)::warn);
    }
  }

  Staging scratch() {
    if (scratch == null) {
      scratch = Staging.temporary();
    }
    return scratch;
  }
}
