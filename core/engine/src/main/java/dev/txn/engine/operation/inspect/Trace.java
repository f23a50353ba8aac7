package dev.txn.engine.operation.inspect;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.FileLayout;
import dev.txn.api.rows.Column;
import dev.txn.api.settings.NameFilter;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.TransactionSelector;
import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.runtime.RunListener;
import dev.txn.engine.sql.AdHocSql;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Txids;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code txn trace}, which finds the transaction, the file and the line of past records. It
 * changes nothing, and works while a writer runs.
 */
public final class Trace {
  private final DryRun dryRun;
  private final List<Column> columns;
  private final Pipeline pipeline;
  private final List<Path> matchFiles = new ArrayList<>();
  private final List<Long> searched = new ArrayList<>();
  private final List<Long> unfinished = new ArrayList<>();

  /** The transactions that were not searched, grouped by the reason. */
  private final Map<String, List<Long>> unsearchedByReason = new LinkedHashMap<>();

  private long badRecords;

  private Trace(DryRun dryRun, List<Column> columns, Pipeline pipeline) {
    this.dryRun = dryRun;
    this.columns = columns;
    this.pipeline = pipeline;
  }

  /**
   * Writes each good record that meets {@code condition} to {@code out}, preceded by its txid, file
   * and line. With named streams it searches {@code stream}, or if that is null each stream that
   * has the condition's columns.
   */
  public static void execute(
      Pipeline pipeline,
      CommandContext context,
      TransactionSelector selection,
      String condition,
      @Nullable String stream,
      Encoding encoding,
      OutputStream out) {
    context.callMaskingSecrets(
        pipeline,
        () -> {
          CommandTarget.requireState(pipeline.state());

          String sql =
              "select txid() as txid, "
                  + (pipeline.hasStreams() ? "txn_stream() as _stream, " : "")
                  + "_file, _line, * exclude (_file, _line) from batch where "
                  + condition;
          Query query = new Query("the condition", "--where", sql, sql, FilePosition.START);
          try (TransactionLog log = requireNonNull(DryRun.openLogIfAny(pipeline));
              DryRun dryRun =
                  new DryRun(
                      pipeline
                          .withTransform(searchFor(query, stream, pipeline, context, log))
                          .withPolicy(pipeline.policy().rejectingAll()),
                      context,
                      log)) {
            List<Column> columns = DryRun.columns(pipeline, context, log);
            Trace trace = new Trace(dryRun, columns, pipeline);
            for (TransactionSelector.Chosen each : selection.selectFrom(log, pipeline.secrets())) {
              trace.search(each);
            }
            trace.report(context.listener());
            if (trace.matchFiles.isEmpty()) {
              return true;
            }
            Path result = dryRun.scratch().root().resolve("result");
            try (SqlEngine engine =
                    new SqlEngine(pipeline.policy().memory(), dryRun.scratch().spillFolder());
                AdHocSql session = engine.openAdHoc(context.stopRequested())) {
              session.addParquet("found", trace.matchFiles);
              session.write(
                  AdHocSql.maskingQuery("found", "_file", log.storedMasks()),
                  encoding,
                  result,
                  "narrow the search with --txid");
            }
            return Files.copy(result, out);
          }
        });
  }

  /** Returns the transform that runs the query, and throws if it binds to no stream. */
  private static Transform searchFor(
      Query query,
      @Nullable String only,
      Pipeline pipeline,
      CommandContext context,
      TransactionLog log) {
    Transform search =
        pipeline
            .transform()
            .withOnlyQuery(query, Encoding.PARQUET, NameFilter.ALL)
            .overEveryRecord();
    StreamView.requireAmong(log.streams().stream().map(StreamState::name).toList(), only);
    if (!pipeline.hasStreams()) {
      failureOf(search.withColumns(DryRun.columns(pipeline, context, log)))
          .ifPresent(
              failure -> {
                throw failure;
              });
      return search;
    }
    List<String> chosen = new ArrayList<>();
    List<TxnException> failures = new ArrayList<>();
    for (StreamState stream :
        log.streams().stream().filter(each -> only == null || each.name().equals(only)).toList()) {
      failureOf(
              search
                  .ofStream(
                      stream.name(),
                      List.of(new Transform.Result(query, Encoding.PARQUET, FileLayout.PLAIN)))
                  .withColumns(log.columns(stream.columns())))
          .ifPresentOrElse(failures::add, () -> chosen.add(stream.name()));
    }
    if (chosen.isEmpty() && !failures.isEmpty()) {
      throw failures.get(0);
    }
    return search.withOnlyQuery(
        query,
        Encoding.PARQUET,
        new NameFilter(chosen.stream().map(name -> name.replaceFirst("^!", "?")).toList()));
  }

  private static Optional<TxnException> failureOf(Transform search) {
    return SqlEngine.problems(search).stream()
        .findFirst()
        .map(
            problem ->
                new TxnException(
                    ErrorCode.INVALID_QUERY,
                    problem.message(),
                    "write a condition in SQL, such as \"id = 42\", over: "
                        + search.columns().stream().map(Column::name).collect(joining(", "))));
  }

  private void search(TransactionSelector.Chosen chosen) {
    Transaction transaction = chosen.transaction();
    if (transaction.status() == Status.RETRACTED) {
      // Later transactions have its input, so warn only if the user named this transaction.
      if (chosen.named()) {
        noteUnsearched(transaction, "a rewind has retracted it");
      }
      return;
    } else if (transaction.prepared() == null
        && !chosen.named()
        && !pipeline.source().emitter().factory().isFreeToRead()) {
      noteUnsearched(
          transaction, "only the source has input that was never committed; --txid N asks it");
      return;
    }
    try {
      AttemptOutcome.Staged staged = dryRun.stage(transaction, columns, pinned -> pinned);
      searched.add(transaction.txid());
      badRecords += staged.input().rejected();
      if (transaction.prepared() == null) {
        unfinished.add(transaction.txid());
      }
      List<StagedFile> files =
          staged.outputs().stream().flatMap(output -> output.files().stream()).toList();
      files.forEach(file -> matchFiles.add(file.toRowFile(staged.request().folder()).path()));
      if (files.isEmpty()) {
        dryRun.discard(staged);
      }
    } catch (TxnException e) {
      if (e.fault() == Fault.SOURCE_CHANGED) {
        noteUnsearched(transaction, "neither the source nor a kept copy has the input");
      } else if (transaction.prepared() == null && !chosen.named()) {
        noteUnsearched(transaction, pipeline.secrets().mask(e.getMessage()));
      } else {
        throw Failures.withPlace("transaction " + transaction.txid(), e);
      }
    }
  }

  private void noteUnsearched(Transaction transaction, String reason) {
    unsearchedByReason.computeIfAbsent(reason, absent -> new ArrayList<>()).add(transaction.txid());
  }

  private void report(RunListener listener) {
    unsearchedByReason.forEach(
        (reason, txids) ->
            listener.warning(
                Txids.describe(txids)
                    + (txids.size() == 1 ? " was" : " were")
                    + " not searched, since "
                    + reason,
                null));
    if (!unfinished.isEmpty()) {
      listener.note(
          "the input of "
              + Txids.describe(unfinished)
              + " was never committed, and is read as the source has it now");
    }
    if (searched.isEmpty()) {
      listener.warning("no transaction was searched", "txn inspect --all lists them");
    } else if (matchFiles.isEmpty()) {
      listener.note("no record meets the condition in " + Txids.describe(searched));
    }
    if (badRecords > 0) {
      listener.note(
          (badRecords == 1 ? "1 bad record was" : badRecords + " bad records were")
              + " not searched. See txn query 'from rejects'"
              + (unfinished.isEmpty()
                  ? ""
                  : ", and txn preview --max-rejects 100% for the next transaction"));
    }
  }
}
