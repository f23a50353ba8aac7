package dev.txn.engine.process;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.output.RowFile;
import dev.txn.api.rows.Column;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Surroundings;
import dev.txn.engine.sql.ParquetFile;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.sql.WrittenFile;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** An emitter and a SQL session, which run one attempt at a time. After a failure it is closed. */
final class Worker implements AutoCloseable {
  private final Pipeline pipeline;
  private final Surroundings surroundings;
  private final SqlEngine engine;
  private final ExecutorService threads;
  private @Nullable SqlSession session;
  private @Nullable OpaqueEmitter<JsonNode> emitter;

  Worker(Pipeline pipeline, Surroundings surroundings, SqlEngine engine, ExecutorService threads) {
    this.pipeline = pipeline;
    this.surroundings = surroundings;
    this.engine = engine;
    this.threads = threads;
  }

  /** Runs the emitter on this thread, and the SQL beside it on another. */
  Outcome.Staged run(WorkOrder order, Cancellation cancellation)
      throws IOException, InterruptedException {
    Path kept = order.kept();
    if (kept == null && emitter == null) {
      emitter = pipeline.source().emitter().open(surroundings);
    }
    OpaqueEmitter<JsonNode> source = kept == null ? requireNonNull(emitter) : new KeptBatch(kept);
    Files.createDirectories(order.folder());
    Intake intake = new Intake(order, pipeline, cancellation);
    return pipeline.transform().parquet()
        ? fromParquet(order, intake, source)
        : fromChunks(order, intake, source);
  }

  /** Reads the batch, and reads it again as long as that turns up fields that need new columns. */
  private Outcome.Staged fromChunks(WorkOrder order, Intake intake, OpaqueEmitter<JsonNode> source)
      throws IOException, InterruptedException {
    JsonNode metadata = null;
    List<Column> columns = order.columns();
    while (true) {
      try (RunningSql sql = new RunningSql(sessionFor(columns), order, pipeline, threads);
          Decoder decoder = new Decoder(order, pipeline, columns, sql.columnsRead(), sql::put)) {
        if (metadata == null) {
          metadata = intake.take(source, decoder);
        } else {
          intake.repeat(decoder);
        }
        List<Column> needed = decoder.finish();
        if (needed.equals(columns)) {
          BatchInput input = intake.describe(decoder.records(), decoder.rejected());
          return new Outcome.Staged(
              order, metadata, columns, input, seal(order.folder(), sql.finish()));
        }
        columns = needed;
      }
      // The session was cancelled.
      closeSession();
    }
  }

  private Outcome.Staged fromParquet(WorkOrder order, Intake intake, OpaqueEmitter<JsonNode> source)
      throws IOException, InterruptedException {
    JsonNode metadata = intake.take(source, null);
    List<ParquetFile> files =
        intake.taken().stream()
            .filter(each -> each.part().bytes() > 0)
            .map(each -> engine.describeParquet(each.input().name(), each.copy()))
            .toList();
    List<Column> columns = order.columns();
    for (ParquetFile file : files) {
      columns = file.widen(columns, pipeline.source().columns());
    }
    SqlSession loaded = sessionFor(columns);
    BatchInput input;
    try (RejectSpool rejects = new RejectSpool(order, pipeline)) {
      long records = loaded == null ? 0 : loaded.load(files, rejects);
      input = intake.describe(records, rejects.countBeside(records));
    }
    try (RunningSql sql = new RunningSql(loaded, order, pipeline, threads)) {
      return new Outcome.Staged(
          order, metadata, columns, input, seal(order.folder(), sql.finish()));
    }
  }

  /** The session that is bound to these columns. Without columns there can be none. */
  private @Nullable SqlSession sessionFor(List<Column> columns) {
    if (session == null || !session.transform().columns().equals(columns)) {
      closeSession();
      session =
          columns.isEmpty() ? null : engine.openSession(pipeline.transform().withColumns(columns));
    }
    return session;
  }

  /** Describes the results and makes them durable. */
  private List<StagedOutput> seal(Path folder, List<List<WrittenFile>> results) throws IOException {
    List<StagedOutput> outputs = new ArrayList<>();
    for (int i = 0; i < results.size(); i++) {
      List<RowFile> files = results.get(i).stream().map(WrittenFile::file).toList();
      RowDigest digest = engine.digest(files);
      verify(
          digest.rows() == results.get(i).stream().mapToLong(WrittenFile::rows).sum(),
          "a staged file lacks rows that were written to it");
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
    closeSession();
  }

  private void closeSession() {
    if (session != null) {
      Failures.closeOrWarn(session, "the SQL session", surroundings::warn);
      session = null;
    }
  }
}
