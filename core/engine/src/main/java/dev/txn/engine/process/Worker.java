package dev.txn.engine.process;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.io.Durable;
import dev.txn.api.output.RowFile;
import dev.txn.api.source.NumberRange;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Surroundings;
import dev.txn.engine.rows.ChunkQueue;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Json;
import dev.txn.engine.support.Ticker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An emitter and a SQL session, which run one attempt at a time. After a failure it is closed. */
final class Worker implements AutoCloseable {
  private final Pipeline pipeline;
  private final Surroundings surroundings;
  private final SqlEngine engine;
  private final SqlSession session;
  private @Nullable OpaqueEmitter<JsonNode> emitter;

  Worker(Pipeline pipeline, Surroundings surroundings, SqlEngine engine) {
    this.pipeline = pipeline;
    this.surroundings = surroundings;
    this.engine = engine;
    this.session = engine.openSession();
  }

  /** Runs the emitter on this thread, and the SQL beside it on one of {@code threads}. */
  Outcome.Staged run(WorkOrder order, Cancellation cancellation, ExecutorService threads)
      throws IOException, InterruptedException {
    if (emitter == null) {
      emitter = pipeline.source().emitter().open(surroundings);
    }
    Files.createDirectories(order.folder());
    NumberRange range =
        pipeline.transform().hasRange() ? Json.read(order.metadata(), NumberRange.class) : null;
    SqlSession.Job job = session.plan(order.attempt().txid(), order.time(), range, order.folder());
    ChunkQueue chunks = new ChunkQueue();
    cancellation.onCancel(chunks::breakOff);
    Future<List<SqlSession.Written>> sql =
        threads.submit(
            () -> {
              try {
                return session.run(job, chunks, pipeline.secrets());
              } finally {
                // Even if the SQL failed: the emitter's own failure, or changed input, may be the
                // cause.
                chunks.stopTaking();
              }
            });
    try (BatchCollector collector =
        new BatchCollector(order, pipeline, job.columnsRead(), chunks, cancellation)) {
      JsonNode metadata = emitter.emitBatch(order.attempt(), order.metadata(), collector);
      BatchInput input = collector.finish();
      chunks.end();
      return new Outcome.Staged(order, metadata, input, seal(order.folder(), sql.get()));
    } catch (ExecutionException e) {
      throw Failures.classify(requireNonNull(e.getCause()), Fault.PASSING);
    } finally {
      chunks.breakOff();
      // A cancel that comes just before a statement starts is lost, so it is repeated.
      while (!sql.isDone()) {
        session.cancel();
        Thread.interrupted();
        Ticker.SYSTEM.sleep(Duration.ofMillis(5));
      }
    }
  }

  /** Describes the results and makes them durable. */
  private List<StagedOutput> seal(Path folder, List<SqlSession.Written> results)
      throws IOException {
    List<StagedOutput> outputs = new ArrayList<>();
    for (int i = 0; i < results.size(); i++) {
      SqlSession.Written written = results.get(i);
      List<RowFile> files = written.rows() == 0 ? List.of() : List.of(written.file());
      RowDigest digest = engine.digest(files);
      verify(digest.rows() == written.rows(), "a staged file lacks rows that were written to it");
      List<StagedFile> staged = new ArrayList<>();
      for (RowFile file : files) {
        staged.add(StagedFile.of(file));
        Durable.sync(file.path());
      }
      outputs.add(
          new StagedOutput(
              pipeline.transform().results().get(i).query().name(),
              digest.rows(),
              digest.text(),
              staged));
    }
    Durable.sync(folder);
    Durable.sync(requireNonNull(folder.getParent()));
    return outputs;
  }

  @Override
  public void close() {
    if (emitter != null) {
      Failures.closeOrWarn(emitter, "the emitter", surroundings::warn);
    }
    Failures.closeOrWarn(session, "the SQL session", surroundings::warn);
  }
}
