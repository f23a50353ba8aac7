package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.engine.log.Identity;
import dev.txn.engine.log.Setup;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.WriterLock;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.LocalProcessor;
import dev.txn.engine.protocol.Deliverer;
import dev.txn.engine.protocol.Destination;
import dev.txn.engine.protocol.OutputChanges;
import dev.txn.engine.protocol.Retries;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.yaml.PipelineFile;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * All that a command which changes things holds: the lock, the log, the outputs and a processor.
 */
final class WriteAccess implements AutoCloseable {
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private final Pipeline pipeline;
  private final Retries retries;
  private final StateFolder state;
  private final List<OutputChanges.Declared> outputs = new ArrayList<>();
  private final TransactionLog log;
  private final LocalProcessor processor;

  /** Opens the state, or creates it. Nothing is stored until the pipeline is known to fit. */
  WriteAccess(Pipeline pipeline, Host host) {
    this.pipeline = pipeline;
    this.retries = new Retries(pipeline.policy().retry(), host.conditionsFor(pipeline));
    this.state = new StateFolder(pipeline.state());
    try {
      for (Pipeline.Output output : pipeline.outputs()) {
        outputs.add(declare(output, host));
      }
      if (!state.exists()) {
        PipelineFile.checkSql(pipeline);
      }
      WriterLock lock = own(state.lock());
      log = state.exists() ? reopen(lock) : create(lock);
      log.define(
          pipelineFileFromState(),
          pipeline.definition(),
          OutputChanges.reconcile(log, outputs, retries));
      state.staging().create();
      state.staging().sweep(log);
      opened.push(this::sweep);
      processor =
          own(
              new LocalProcessor(
                  pipeline, host.surroundingsOf(pipeline), state.staging().spillFolder()));
    } catch (IOException | RuntimeException e) {
      close();
      throw Failures.classify(e, Fault.PERMANENT);
    }
  }

  TransactionLog log() {
    return log;
  }

  Staging staging() {
    return state.staging();
  }

  LocalProcessor processor() {
    return processor;
  }

  Retries retries() {
    return retries;
  }

  List<Destination> destinations() {
    return outputs.stream().map(OutputChanges.Declared::destination).toList();
  }

  Deliverer deliverer() {
    return new Deliverer(log, staging(), destinations(), retries);
  }

  /** Refuses a state that belongs to another pipeline, or whose positions this one cannot read. */
  static void requireOwner(Pipeline pipeline, Identity identity) {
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

  private OutputChanges.Declared declare(Pipeline.Output output, Host host) {
    try {
      Committer committer = output.committer().open(host.surroundingsOf(pipeline));
      return new OutputChanges.Declared(
          own(new Destination(output.name(), committer, retries.conditions())),
          output.committer().type(),
          output.committer().destination().map(pipeline.secrets()::mask).orElse(null));
    } catch (IOException | RuntimeException e) {
      throw Failures.at("output \"" + output.name() + "\"", Failures.classify(e, Fault.PERMANENT));
    }
  }

  private TransactionLog create(WriterLock lock) {
    OutputChanges.requireUnmarked(outputs, retries);
    return own(
        state.create(
            lock,
            new Identity(
                UUID.randomUUID(),
                pipeline.name(),
                pipeline.source().coordinator().type(),
                Ticker.SYSTEM.now())));
  }

  private TransactionLog reopen(WriterLock lock) {
    TransactionLog existing = own(state.open(lock));
    requireOwner(pipeline, existing.identity());
    // SQL that an earlier run has bound is not bound again, which spares an idle run DuckDB's
    // start.
    boolean isBound =
        existing.setup().map(Setup::definition).equals(Optional.of(pipeline.definition().key()))
            && pipeline.transform().queries().stream()
                .allMatch(query -> query.sql().equals(query.written()));
    if (!isBound) {
      PipelineFile.checkSql(pipeline);
    }
    return existing;
  }

  private String pipelineFileFromState() throws IOException {
    return state
        .path()
        .toRealPath()
        .relativize(pipeline.folder().resolve(pipeline.file().getFileName()))
        .toString();
  }

  private void sweep() throws IOException {
    // After a failed write, a transaction may be prepared on disk, and its files be needed.
    if (!log.isInDoubt()) {
      state.staging().sweep(log);
    }
  }

  private <T extends AutoCloseable> T own(T resource) {
    opened.push(resource);
    return resource;
  }
}
