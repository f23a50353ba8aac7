package dev.txn.engine.process.local;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.output.RowFile;
import dev.txn.api.rows.Column;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.engine.log.DedupeView;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.plugin.EnginePluginContext;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.rows.HivePartitions;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.sql.files.ParquetFile;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.sql.files.WrittenFile;
import dev.txn.engine.sql.files.WrittenResult;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Runs one attempt at a time with its own emitter and SQL session. A worker is closed after a
 * failure.
 */
final class Worker implements AutoCloseable {
  private final Pipeline pipeline;
  private final EnginePluginContext pluginContext;
  private final SqlEngine engine;
  private final LookupFiles lookupFiles;
  private final DedupeView keys;
  private final HelperThreads threads;
  private final Consumer<String> warnOnce;
  private List<LookupFiles.Version> lookups = List.of();
  private @Nullable SqlSession session;
  private @Nullable OpaqueEmitter<JsonNode> emitter;

  Worker(
      Pipeline pipeline,
      EnginePluginContext pluginContext,
      SqlEngine engine,
      LookupFiles lookupFiles,
      DedupeView keys,
      HelperThreads threads,
      Consumer<String> warnOnce) {
    this.warnOnce = warnOnce;
    this.pipeline = pipeline;
    this.pluginContext = pluginContext;
    this.engine = engine;
    this.lookupFiles = lookupFiles;
    this.keys = keys;
    this.threads = threads;
  }

  /** Runs the emitter on this thread, and the SQL beside it on another. */
  AttemptOutcome.Staged run(AttemptRequest request, Cancellation cancellation)
      throws IOException, InterruptedException {
    List<LookupFiles.Version> needed = lookupFiles.read(request.pinned().lookups());
    if (!needed.equals(lookups)) {
      closeSession();
      lookups = needed;
    }
    Path kept = request.pinned().kept();
    if (kept == null && emitter == null) {
      emitter = pipeline.source().emitter().open(pluginContext);
    }
    OpaqueEmitter<JsonNode> source =
        kept == null ? requireNonNull(emitter) : new KeptBatch(kept, pipeline.secrets());
    Files.createDirectories(request.folder());
    BatchCollector collector =
        new BatchCollector(request, pipeline, cancellation, threads, pluginContext.meter());
    AttemptOutcome.Staged staged =
        pipeline.transform().parquet()
            ? fromParquet(request, collector, source)
            : fromChunks(request, collector, source);
    if (request.attempt().txid() == 1
        && request.expectedInput() == null
        && !staged.input().parts().isEmpty()) {
      HivePartitions.describeUnused(staged.input().parts().get(0).name(), staged.columns())
          .ifPresent(warnOnce);
    }
    return staged;
  }

  /** Reads the batch, and reads it again as long as that turns up fields that need new columns. */
  private AttemptOutcome.Staged fromChunks(
      AttemptRequest request, BatchCollector collector, OpaqueEmitter<JsonNode> source)
      throws IOException, InterruptedException {
    JsonNode metadata = null;
    List<Column> columns = request.columns();
    while (true) {
      try (RunningSql sql =
              new RunningSql(sessionFor(columns), request, pipeline, keys, threads.pool());
          BatchDecoder decoder =
              new BatchDecoder(
                  request,
                  pipeline,
                  columns,
                  sql.columnsRead(),
                  chunk -> {
                    pluginContext.meter().read(0, chunk.rows());
                    sql.put(chunk);
                  })) {
        if (metadata == null) {
          metadata = collector.runEmitter(source, decoder);
        } else {
          collector.decodeAgain(decoder);
        }
        List<Column> needed = decoder.finish();
        decoder.warnings().forEach(warnOnce);
        if (needed.equals(columns)) {
          long rejected = decoder.rejected();
          List<StagedOutput> outputs = digestAndSync(request.folder(), sql.finish());
          return new AttemptOutcome.Staged(
              request,
              metadata,
              columns,
              collector.describe(decoder.records(), rejected, joinedLookups(), sql.deduped()),
              outputs,
              collector.isLast());
        }
        columns = needed;
      }
      // Closing RunningSql has cancelled the session, so it cannot be reused.
      closeSession();
    }
  }

  private AttemptOutcome.Staged fromParquet(
      AttemptRequest request, BatchCollector collector, OpaqueEmitter<JsonNode> source)
      throws IOException, InterruptedException {
    JsonNode metadata = collector.runEmitter(source, null);
    List<ParquetFile> files =
        collector.inputsRead().stream()
            .filter(each -> each.part().bytes() > 0)
            .map(
                each ->
                    engine.describeParquet(
                        each.input().name(), each.copy(), pipeline.source().columns()))
            .toList();
    List<Column> columns = request.columns();
    for (ParquetFile file : files) {
      columns = file.withNewColumns(columns, pipeline.source().columns());
    }
    SqlSession loaded = sessionFor(columns);
    long records;
    long rejected;
    try (RejectSpool rejects = new RejectSpool(request, pipeline)) {
      records = loaded == null ? 0 : loaded.load(files, rejects);
      rejected = rejects.countWithinLimit(records);
    }
    try (RunningSql sql = new RunningSql(loaded, request, pipeline, keys, threads.pool())) {
      List<StagedOutput> outputs = digestAndSync(request.folder(), sql.finish());
      return new AttemptOutcome.Staged(
          request,
          metadata,
          columns,
          collector.describe(records, rejected, joinedLookups(), sql.deduped()),
          outputs,
          collector.isLast());
    }
  }

  private List<BatchInput.Part> joinedLookups() {
    return lookups.stream().map(LookupFiles.Version::part).toList();
  }

  /** The session that is bound to these columns. Without columns there can be none. */
  private @Nullable SqlSession sessionFor(List<Column> columns) {
    if (session == null || !session.transform().columns().equals(columns)) {
      closeSession();
      session =
          columns.isEmpty()
              ? null
              : engine.openSession(
                  pipeline.transform().withColumns(columns),
                  lookups.stream().map(LookupFiles.Version::rows).toList());
    }
    return session;
  }

  /** Digests and syncs each output's files, and describes them for the log. */
  private List<StagedOutput> digestAndSync(Path folder, List<WrittenResult> results)
      throws IOException {
    List<StagedOutput> outputs = new ArrayList<>();
    for (int i = 0; i < results.size(); i++) {
      List<WrittenFile> written = results.get(i).files();
      List<RowFile> files = written.stream().map(WrittenFile::file).toList();
      RowDigest digest = engine.digest(files);
      verify(
          digest.rows() == written.stream().mapToLong(WrittenFile::rows).sum(),
          "a staged file lacks rows that were written to it");
      List<StagedFile> staged = new ArrayList<>();
      for (RowFile file : files) {
        staged.add(StagedFile.of(file));
        Durable.sync(file.path());
      }
      Transform.Result result = pipeline.transform().results().get(i);
      outputs.add(
          new StagedOutput(
              result.query().name(),
              digest.rows(),
              digest.text(),
              staged,
              results.get(i).columns(),
              result.layout().keying()));
    }
    Durable.sync(folder);
    Durable.sync(requireNonNull(folder.getParent()));
    return outputs;
  }

  @Override
  public void close() {
    if (emitter != null) {
      Failures.closeOrWarn(emitter, "the emitter", pluginContext::warn);
    }
    closeSession();
  }

  private void closeSession() {
    if (session != null) {
      Failures.closeOrWarn(session, "the SQL session", pluginContext::warn);
      session = null;
    }
  }
}
