package dev.txn.engine.process.local;

import static java.util.Objects.requireNonNull;

import dev.txn.api.rows.Column;
import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptRequest;
import dev.txn.engine.process.input.CommittedInput;
import dev.txn.engine.process.input.KeptBatch;
import dev.txn.engine.rows.ErasedRecords;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.SqlSession;
import dev.txn.engine.sql.files.ParquetFile;
import dev.txn.engine.sql.files.WrittenResult;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Takes one stream's input through its SQL to staged files. A pipeline without named streams has
 * one such stream.
 */
final class StreamReader {
  private final AttemptScope scope;
  private final StreamTask task;
  private final Pipeline pipeline;
  private final AttemptRequest request;
  private final SessionCache sessions;
  private final BatchCollector collector;

  /** What the SQL was given, and what it has written. */
  private record Decoded(
      List<Column> columns,
      long records,
      long rejected,
      BatchInput.@Nullable Deduped deduped,
      List<WrittenResult> written,
      long changes,
      ErasedRecords erased) {}

  /** {@code attempt} takes the calls of the emitter that concern more than this stream. */
  StreamReader(AttemptScope scope, StreamTask task, SessionCache sessions, Collector attempt) {
    this.scope = scope;
    this.task = task;
    this.pipeline = task.pipeline();
    this.request = task.request();
    this.sessions = sessions;
    this.collector = new BatchCollector(scope, task, readsBeforeSql(), attempt);
  }

  StreamResult read(Collector.StreamBody body) throws IOException, InterruptedException {
    Files.createDirectories(request.folder());
    try (collector) {
      if (!readsBeforeSql()) {
        return resultOf(decodeChunks(body));
      }
      collector.runEmitter(body, null);
      StreamTask.LastBatch last = task.last();
      // If the log is to list the batch, it must count the same rejects and duplicates as a replay.
      if (last != null
          && isRepeat()
          && task.copyTo() == null
          && !isForced()
          && (scope.mayLeaveOutStreams() || scope.erasures().entries().isEmpty())
          && (scope.mayLeaveOutStreams()
              || (last.input().rejected() == 0 && pipeline.transform().dedupe() == null))) {
        return resultOf(
            new Decoded(
                scope.tools().history().columns(last.input().columns()),
                last.input().records(),
                0,
                null,
                List.of(),
                0,
                erasedAmong(List.of())));
      }
      return resultOf(pipeline.transform().parquet() ? loadParquet() : decodeChunks(null));
    }
  }

  /**
   * Whether all input is read first. That spares a batch that turns out to repeat the last one its
   * SQL.
   */
  private boolean readsBeforeSql() {
    return pipeline.transform().parquet()
        || (task.last() != null
            && task.copyTo() == null
            && !isForced()
            && !pipeline.source().emitter().factory().isFreeToRead());
  }

  private boolean isRepeat() {
    return task.last() != null && task.last().input().digest().equals(collector.digest());
  }

  private boolean isForced() {
    return pipeline.asksForResync(task.batch().name());
  }

  /**
   * Decodes the batch, and again as long as that turns up fields that need new columns. {@code
   * body} is null if it has run.
   */
  private Decoded decodeChunks(Collector.@Nullable StreamBody body)
      throws IOException, InterruptedException {
    List<Column> columns = request.columns();
    for (Collector.StreamBody unread = body; ; unread = null) {
      ErasedRecords erased = erasedAmong(columns);
      try (RunningSql sql = new RunningSql(sessionFor(columns), scope, task);
          BatchDecoder decoder =
              new BatchDecoder(
                  request,
                  pipeline,
                  columns,
                  sql.columnsRead(),
                  erased,
                  chunk -> {
                    scope.tools().pluginContext().meter().read(task.batch().name(), chunk.rows());
                    sql.put(chunk);
                  })) {
        if (unread != null) {
          collector.runEmitter(unread, decoder);
        } else {
          collector.decodeAgain(decoder);
        }
        List<Column> needed = decoder.finish();
        decoder.warnings().forEach(scope.tools().warnOnce());
        if (needed.equals(columns)) {
          long rejected = decoder.rejected();
          List<WrittenResult> written = sql.finish();
          return new Decoded(
              columns, decoder.records(), rejected, sql.deduped(), written, sql.changes(), erased);
        }
        columns = needed;
      }
      // Closing RunningSql has cancelled the session, so it cannot be reused.
      sessions.close();
    }
  }

  private Decoded loadParquet() throws IOException, InterruptedException {
    List<ParquetFile> files =
        collector.filesRead().stream()
            .filter(each -> each.copy().toFile().length() > 0)
            .map(
                each ->
                    scope
                        .tools()
                        .engine()
                        .describeParquet(
                            each.input().name(), each.copy(), pipeline.source().columns()))
            .toList();
    List<Column> columns = startingColumns();
    for (ParquetFile file : files) {
      columns = file.withNewColumns(columns, pipeline.source().columns());
    }
    SqlSession loaded = sessionFor(columns);
    ErasedRecords erased = erasedAmong(columns);
    long records;
    long rejected;
    try (RejectSpool rejects = new RejectSpool(request, pipeline)) {
      records = loaded == null ? 0 : loaded.load(files, erased, rejects);
      rejected = rejects.countWithinLimit(records);
    }
    try (RunningSql sql = new RunningSql(loaded, scope, task)) {
      List<WrittenResult> written = sql.finish();
      return new Decoded(columns, records, rejected, sql.deduped(), written, sql.changes(), erased);
    }
  }

  /**
   * Another pipeline's rows keep the columns that they were committed with, whatever came before or
   * after them. A named stream has those already.
   */
  private List<Column> startingColumns() {
    return collector.filesRead().stream()
        .map(BatchCollector.CollectedInput::input)
        .filter(input -> input instanceof CommittedInput && task.batch().name().isEmpty())
        .findFirst()
        .map(
            input ->
                withColumnsThatSqlNeeds(pipeline.source().columns().withGuesses(input.columns())))
        .orElse(request.columns());
  }

  private List<Column> withColumnsThatSqlNeeds(List<Column> own) {
    List<Column> missing =
        request.columns().stream()
            .filter(
                known ->
                    own.stream().noneMatch(column -> column.name().equalsIgnoreCase(known.name())))
            .toList();
    return missing.isEmpty()
            || (!own.isEmpty()
                && SqlEngine.problems(pipeline.transform().withColumns(own)).isEmpty())
        ? own
        : Stream.concat(own.stream(), missing.stream()).toList();
  }

  private @Nullable SqlSession sessionFor(List<Column> columns) {
    return sessions.sessionFor(pipeline.transform().withColumns(columns), scope);
  }

  private StreamResult resultOf(Decoded decoded) throws IOException {
    StreamInput stored = task.stored();
    boolean isAsStored = stored != null && stored.digest().equals(collector.digest());
    Long repeats = isAsStored ? requireNonNull(stored).repeats() : null;
    if (isRepeat() && !isForced()) {
      repeats = requireNonNull(task.last()).txid();
    }
    StreamInput.Use use =
        repeats != null
            ? StreamInput.Use.NONE
            : useOf(decoded, isAsStored && requireNonNull(stored).use() == StreamInput.Use.RESYNC);
    new MissedChanges(scope)
        .warnOfAny(pipeline.transform().results(), decoded.written(), decoded.changes());
    StreamBatch batch = task.batch();
    StreamInput input =
        new StreamInput(
            batch.name(),
            task.isResync(),
            use,
            batch.isChanges(),
            batch.key(),
            Json.keyOf(decoded.columns()),
            collector.digest(),
            collector.parts().size(),
            decoded.records(),
            decoded.rejected(),
            collector.endsLine(),
            repeats);
    return new StreamResult(
        task,
        input,
        decoded.columns(),
        collector.parts(),
        decoded.deduped(),
        new ResultStager(scope, use, decoded.rejected() > 0)
            .stage(request.folder(), pipeline.transform().results(), decoded.written()),
        keptWithoutErased(decoded),
        decoded.changes(),
        decoded.erased().count());
  }

  private ErasedRecords erasedAmong(List<Column> columns) {
    return new ErasedRecords(scope.erasures(), task.batch().name(), columns);
  }

  private @Nullable KeptBatch keptWithoutErased(Decoded decoded) throws IOException {
    KeptBatch kept = collector.kept();
    return kept != null
            && new KeptRedactor(scope, task, kept, decoded.columns()).redact(decoded.erased())
        ? kept
        : null;
  }

  private StreamInput.Use useOf(Decoded decoded, boolean wasForced) {
    if (!task.isWhole()) {
      return StreamInput.Use.PART;
    } else if (pipeline.source().readsPipeline() && collector.parts().isEmpty()) {
      // The other pipeline's transaction has left its output as it was.
      return StreamInput.Use.NONE;
    } else if (isSilence(decoded)) {
      // That is how a program with a cursor says that nothing is new.
      if (!pipeline.source().emitter().isOpaque()) {
        warn("is blank, so it empties no output");
      }
      return StreamInput.Use.NONE;
    } else if (decoded.records() + decoded.erased().count() == 0
        && (decoded.rejected() > 0 || pipeline.source().emitter().factory().isFreeToRead())) {
      warn("has no good record, so it empties no output");
      return StreamInput.Use.NONE;
    } else if (decoded.rejected() > 0) {
      warn(
          "has bad records, so it deletes no key. Keys that are gone stay until a complete batch"
              + " has none. An output without a key holds only its good records");
    }
    return task.isResync() || wasForced || isRepeat()
        ? StreamInput.Use.RESYNC
        : StreamInput.Use.ALL;
  }

  /** Whether a source that only the user calls complete has given nothing, not even a header. */
  private boolean isSilence(Decoded decoded) {
    return task.batch().kind() == StreamBatch.Kind.NEW
        && !pipeline.source().readsPipeline()
        && !pipeline.source().emitter().factory().isFreeToRead()
        && decoded.records() + decoded.rejected() + decoded.erased().count() == 0
        && collector.isBlank();
  }

  private void warn(String finding) {
    if (scope.stored() == null) {
      scope
          .tools()
          .warnOnce()
          .accept(
              "the complete batch from "
                  + collector.parts().stream()
                      .map(BatchInput.Part::name)
                      .findFirst()
                      .orElse("the source")
                  + " "
                  + finding);
    }
  }
}
