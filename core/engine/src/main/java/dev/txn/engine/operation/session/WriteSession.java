package dev.txn.engine.operation.session;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.DedupeView;
import dev.txn.engine.log.LastDefinition;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.loop.Planner;
import dev.txn.engine.loop.SourceCleaner;
import dev.txn.engine.loop.TransactionLoop;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.pipeline.Dedupe;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.Processor;
import dev.txn.engine.process.local.LocalProcessor;
import dev.txn.engine.process.local.StateAccess;
import dev.txn.engine.repair.IntentExecutor;
import dev.txn.engine.retention.KeptInputRetention;
import dev.txn.engine.retention.UndoAndKeyExpiry;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.runtime.RunBudget;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.statedir.WriterLock;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.yaml.PipelineFile;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Opens and owns everything that a writing command needs: the lock, the log, the outputs and a
 * processor.
 */
public final class WriteSession implements AutoCloseable {
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final Pipeline pipeline;
  private final Retrier retries;
  private final StateFolder state;
  private final OpenOutputs outputs;
  private final List<Column> columns;
  private final TransactionLog log;
  private final Processor processor;
  private final DedupeView keys;
  private final CommandContext host;
  private final boolean isNewDefinition;

  /**
   * Opens the state, or creates it. Nothing is stored until the pipeline has been checked against
   * the state and the outputs.
   */
  public WriteSession(Pipeline pipeline, CommandContext host) {
    this(pipeline, host, false);
  }

  /**
   * Opens the state, or creates it. With {@code isDryRun}, writes to the log go to an in-memory
   * copy.
   */
  public WriteSession(Pipeline pipeline, CommandContext host, boolean isDryRun) {
    this.pipeline = pipeline;
    this.host = host;
    this.retries = host.retriesFor(pipeline);
    this.state = new StateFolder(pipeline.state());
    boolean hadState = state.exists();
    if (!hadState) {
      LibraryPreloader.forSql();
    }
    try {
      outputs = own(new OpenOutputs(pipeline, host));
      List<Column> first = hadState ? List.of() : DryRun.columns(pipeline, host, null);
      PipelineFile.checkSql(pipeline, first);
      if (!hadState) {
        // Check before taking the lock, which creates the folder, so that a refused run leaves
        // nothing behind.
        MarkCheck.require(pipeline, host, outputs);
      }
      WriterLock lock = own(host.awaitLock(state::lock));
      boolean isNew = !state.exists();
      TransactionLog stored = isNew ? create(lock) : own(state.open(lock));
      log = isDryRun ? stored.scratchCopy() : stored;
      requireOwner(pipeline, log.identity());
      // The state may have been created or removed during the wait for the lock.
      boolean isFirstGuessGood = isNew && !hadState;
      columns = isFirstGuessGood ? first : DryRun.columns(pipeline, host, log);
      if (!isFirstGuessGood && !isSqlBound()) {
        PipelineFile.checkSql(pipeline, columns);
      }
      isNewDefinition =
          !log.setup()
              .map(LastDefinition::definition)
              .equals(Optional.of(pipeline.definition().key()));
      log.define(
          pipelineFileFromState(),
          pipeline.definition(),
          OutputReconciler.reconcile(log, outputs.declared(), retries));
      // Delete what a killed restore left. It would be mistaken for the state if the real state
      // were ever deleted.
      Folders.delete(state.restoring());
      state.staging().create();
      state.staging().sweep(log);
      opened.push(this::sweep);
      outputs
          .destinations()
          .forEach(
              each -> each.use(log, state.staging(), !pipeline.policy().keep().undo().isZero()));
      outputs.destinations().forEach(each -> each.mayRefuse(log, pipeline.policy()));
      keys = new DedupeView(log);
      processor =
          own(
              host.placement()
                  .place(
                      new LocalProcessor(
                          pipeline,
                          host.surroundingsOf(pipeline),
                          state.staging().spillFolder(),
                          new StateAccess(keys, state.staging().lookups(), true)),
                      state.staging()));
    } catch (IOException | RuntimeException e) {
      close();
      throw Failures.classify(e, Fault.PERMANENT);
    }
  }

  public TransactionLog log() {
    return log;
  }

  /** Whether the pipeline's definition differs from the one that the last writer stored. */
  public boolean isNewDefinition() {
    return isNewDefinition;
  }

  public StagingFolder staging() {
    return state.staging();
  }

  public Processor processor() {
    return processor;
  }

  public Retrier retries() {
    return retries;
  }

  public List<OutputReconciler.Declared> declared() {
    return outputs.declared();
  }

  public DedupeView keys() {
    return keys;
  }

  public IntentExecutor repairer() {
    return new IntentExecutor(log, staging(), deliverer(), retries);
  }

  /**
   * Creates the transaction loop for this state. Its coordinator and emitter are opened only when
   * they are needed.
   */
  public TransactionLoop loop(EngineCoordinatorContext services, RunBudget budget) {
    Pipeline.Source source = pipeline.source();
    RunContext conditions = retries.conditions();
    Planner planner = own(new Planner(() -> source.coordinator().open(services), log, conditions));
    SourceCleaner cleaner =
        own(
            new SourceCleaner(
                () -> source.emitter().open(host.surroundingsOf(pipeline)), planner, conditions));
    return new TransactionLoop(
        new TransactionLoop.Rules(
            source.mode(),
            source.emitter().isOpaque(),
            pipeline.maxPending(host.placement().usualPending()),
            pipeline.policy().timeout(),
            budget,
            pipeline.definition().key(),
            columns),
        new TransactionLoop.Parts(
            log,
            staging(),
            planner,
            processor,
            deliverer(),
            cleaner,
            new KeptInputRetention(
                staging(), pipeline.policy().keep(), source.coordinator().isLasting(), conditions),
            new UndoAndKeyExpiry(
                log,
                outputs.destinations(),
                pipeline.policy().keep().undo(),
                Optional.ofNullable(pipeline.transform().dedupe())
                    .map(Dedupe::within)
                    .orElse(Duration.ZERO),
                conditions)),
        retries);
  }

  public EngineCoordinatorContext services() {
    return new EngineCoordinatorContext(pipeline, log, host, columns);
  }

  /** The columns that the next transaction starts with. */
  public List<Column> columns() {
    return columns;
  }

  public static StateIdentity newIdentity(Pipeline pipeline) {
    return new StateIdentity(
        UUID.randomUUID(),
        pipeline.name(),
        pipeline.source().coordinator().type(),
        Ticker.SYSTEM.now());
  }

  public Deliverer deliverer() {
    return new Deliverer(log, staging(), outputs.destinations(), retries);
  }

  /**
   * Refuses a state that belongs to another pipeline, or that holds the positions of another type
   * of coordinator.
   */
  public static void requireOwner(Pipeline pipeline, StateIdentity identity) {
    String coordinator = pipeline.source().coordinator().type();
    String hint =
        "nothing was changed. Change it back, or give this pipeline a name and a state of its own,"
            + " and it starts from the beginning";
    if (!identity.name().equals(pipeline.name())) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "the state in "
              + pipeline.state()
              + " belongs to the pipeline \""
              + identity.name()
              + "\", and this one is called \""
              + pipeline.name()
              + "\"",
          hint);
    } else if (!identity.coordinator().equals(coordinator)) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "the state holds positions of the coordinator \""
              + identity.coordinator()
              + "\", which mean nothing to \""
              + coordinator
              + "\"",
          hint);
    }
  }

  @Override
  public void close() {
    while (!opened.isEmpty()) {
      Failures.closeOrWarn(opened.pop(), "the state", retries.conditions()::warn);
    }
  }

  private TransactionLog create(WriterLock lock) {
    OutputReconciler.requireUnmarked(outputs.declared(), retries);
    TransactionLog created = own(state.create(lock, newIdentity(pipeline)));
    host.listener()
        .announce(
            pipeline
                .secrets()
                .mask("a new state is created in " + state + ", so all input is new"));
    return created;
  }

  // SQL that an earlier run has bound is not bound again, so that an idle run need not start
  // DuckDB.
  private boolean isSqlBound() {
    return log.setup()
            .map(LastDefinition::definition)
            .equals(Optional.of(pipeline.definition().key()))
        && columns.equals(pipeline.source().columns().inUse(log.learnedColumns()))
        && pipeline.transform().queries().stream()
            .allMatch(query -> query.sql().equals(query.written()));
  }

  private String pipelineFileFromState() throws IOException {
    return state.path().toRealPath().relativize(pipeline.absoluteFile()).toString();
  }

  /** Deletes the staged files that nothing needs. No attempt may be under way. */
  public void sweep() throws IOException {
    // After a failed write to the log, a transaction may be prepared on disk, and would need its
    // files.
    if (!log.isInDoubt()) {
      state.staging().sweep(log);
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    opened.push(resource);
    return resource;
  }
}
