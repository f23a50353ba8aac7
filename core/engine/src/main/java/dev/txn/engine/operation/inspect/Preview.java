package dev.txn.engine.operation.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.api.SentRequest;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Encoding;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.chain.ChainErasureGuard;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.SourceStreams;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.local.ColumnSampler;
import dev.txn.engine.process.local.SampleListener;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code txn preview}, which takes the next batch, or a past one, through the SQL and changes
 * nothing.
 */
public final class Preview {
  private final Pipeline pipeline;
  private final PreviewChoice choice;
  private final ShownSteps shownSteps;
  private final RequestRecorder recorder;

  private Preview(Pipeline pipeline, PreviewChoice choice, RequestRecorder recorder) {
    this.pipeline = pipeline;
    this.choice = choice;
    this.shownSteps = new ShownSteps(pipeline, Encoding.JSONL);
    this.recorder = recorder;
  }

  /**
   * What the next transaction would contain, or the one that the user chose.
   *
   * @param txid null if there is no new input
   * @param rejects the first few rejects
   * @param requests the first requests that the source was sent, of {@code requestCount}
   * @param last the last transaction, if there is no new input and it can be shown
   * @param lastNotShown why the last transaction cannot be shown; null if it can, or is not needed
   */
  public record Result(
      String pipeline,
      @Nullable Long txid,
      List<ColumnView> columns,
      long records,
      long rejected,
      List<Reject> rejects,
      List<Rows> outputs,
      List<Rows> steps,
      List<StreamView> streams,
      List<SentRequest> requests,
      long requestCount,
      @Nullable Batch last,
      @Nullable NotShown lastNotShown) {
    /** The previewed transaction. It is empty if there is no new input. */
    public Optional<Batch> batch() {
      return Optional.ofNullable(txid)
          .map(id -> new Batch(id, columns, records, rejected, rejects, outputs, steps, streams));
    }
  }

  /** One transaction under today's SQL, with the fields that {@link Result} has for it. */
  public record Batch(
      long txid,
      List<ColumnView> columns,
      long records,
      long rejected,
      List<Reject> rejects,
      List<Rows> outputs,
      List<Rows> steps,
      List<StreamView> streams) {}

  /** Why a transaction cannot be shown, and the next step if there is one. */
  public record NotShown(long txid, String reason, @Nullable String hint) {}

  /**
   * The number of rows that an output would get or a step gives, and the first few rows, each as
   * the text of a JSON object.
   */
  public record Rows(String name, long rows, List<String> first) {}

  /** Previews the next transaction, with up to {@code shown} rows for each output. */
  public static Result execute(Pipeline pipeline, CommandContext context, long shown) {
    return execute(pipeline, context, new PreviewChoice(shown, null, null, List.of(), List.of()));
  }

  public static Result execute(Pipeline pipeline, CommandContext context, PreviewChoice choice) {
    Preview preview = new Preview(pipeline, choice, new RequestRecorder(context.listener()));
    return context.callMaskingSecrets(pipeline, () -> preview.run(context));
  }

  /**
   * Reads a sample from the start of the source, so that {@code txn init} can choose the settings.
   */
  public static ColumnSampler.Sample sample(
      Pipeline pipeline, CommandContext context, SampleListener listener) {
    return DryRun.sample(pipeline, context, null, listener);
  }

  private Result run(CommandContext context) throws IOException {
    Pipeline shown = pipeline.withTransform(choice.transformOf(shownSteps));
    try (TransactionLog log = DryRun.openLogIfAny(pipeline);
        ShownBatches batches =
            new ShownBatches(pipeline, shown, context.withListener(recorder), log)) {
      if (log != null && choice.txid() == null) {
        ChainErasureGuard.check(pipeline, log, context);
      }
      AttemptOutcome.Staged staged =
          choice.txid() == null
              ? batches.stageNext().orElse(null)
              : batches.stageChosen(choice.txid());
      requireChosenStreams(staged, context, log);
      return staged == null ? showLast(batches) : resultOf(describe(staged));
    }
  }

  /** The source is asked only for a stream that neither the batch nor the log has. */
  private void requireChosenStreams(
      AttemptOutcome.@Nullable Staged staged,
      CommandContext context,
      @Nullable TransactionLog log) {
    Set<String> names = new TreeSet<>();
    if (staged != null) {
      names.addAll(TransactionView.streamsOf(staged.input()).keySet());
    }
    if (log != null) {
      log.streams().forEach(stream -> names.add(stream.name()));
    }
    if (!names.containsAll(choice.streams())) {
      SourceStreams.find(pipeline, context, log).forEach(each -> names.add(each.name()));
      choice.streams().forEach(stream -> StreamView.requireAmong(names, stream));
    }
  }

  /**
   * That nothing is new is the answer, so a failure to show the last transaction is only reported.
   */
  private Result showLast(ShownBatches batches) throws IOException {
    Transaction last = batches.findLast(choice.streams()).orElse(null);
    Batch batch = null;
    NotShown notShown = null;
    if (last != null) {
      try {
        AttemptOutcome.Staged staged = batches.stageLast(last);
        batches.noteIfNotAsCommitted("transaction " + last.txid(), last, staged);
        batch = describe(staged);
      } catch (TxnException e) {
        TxnException masked = pipeline.secrets().mask(e);
        notShown = new NotShown(last.txid(), masked.getMessage(), masked.hint());
      }
    }
    return new Result(
        pipeline.name(),
        null,
        ColumnView.of(batches.nextColumns(), pipeline),
        0,
        0,
        List.of(),
        List.of(),
        List.of(),
        List.of(),
        recorder.first(),
        recorder.count(),
        batch,
        notShown);
  }

  private Result resultOf(Batch batch) {
    return new Result(
        pipeline.name(),
        batch.txid(),
        batch.columns(),
        batch.records(),
        batch.rejected(),
        batch.rejects(),
        batch.outputs(),
        batch.steps(),
        batch.streams(),
        recorder.first(),
        recorder.count(),
        null,
        null);
  }

  private Batch describe(AttemptOutcome.Staged staged) throws IOException {
    List<String> ofSteps = choice.steps().stream().map(shownSteps::stagedNameOf).toList();
    List<Rows> outputs = new ArrayList<>();
    for (StagedOutput output : staged.outputs()) {
      if (!ofSteps.contains(output.name()) && choice.showsOutput(output.name())) {
        outputs.add(rowsOf(output.name(), output, staged));
      }
    }
    List<Rows> steps = new ArrayList<>();
    for (String step : choice.steps()) {
      steps.add(rowsOf(step, staged.outputOf(shownSteps.stagedNameOf(step)).orElse(null), staged));
    }
    List<String> rejects =
        staged.input().rejected() == 0
            ? List.of()
            : firstLines(staged.request().rejectsFile(), choice.rows());
    return new Batch(
        staged.request().attempt().txid(),
        ColumnView.of(staged.columns(), pipeline),
        staged.input().records(),
        staged.input().rejected(),
        rejects.stream().map(line -> Json.read(line.getBytes(UTF_8), Reject.class)).toList(),
        outputs,
        steps,
        streamsOf(staged));
  }

  /** {@code rows} is null for a step that did not run, since the batch lacks its streams. */
  private Rows rowsOf(String name, @Nullable StagedOutput rows, AttemptOutcome.Staged staged)
      throws IOException {
    if (rows == null || rows.files().isEmpty()) {
      return new Rows(name, 0, List.of());
    }
    Path file = rows.files().get(0).toRowFile(staged.request().folder()).path();
    List<String> first = firstLines(file, choice.rows());
    return new Rows(
        name,
        rows.rows(),
        rows.effect() != null && rows.effect().hasOps()
            ? first.stream().map(Preview::withoutInternalOp).toList()
            : first);
  }

  /** No output stores the op, but a row that deletes its key must be told from the others. */
  private static String withoutInternalOp(String row) {
    int op = row.lastIndexOf(",\"" + Effect.OP_COLUMN + "\":");
    if (op < 0) {
      return row;
    }
    boolean deletes = row.substring(op).contains("\"" + Effect.Op.DELETE + "\"");
    return row.substring(0, op) + (deletes ? ",\"_op\":\"delete\"}" : "}");
  }

  private List<StreamView> streamsOf(AttemptOutcome.Staged staged) {
    return staged.input().streams().stream()
        .filter(
            stream ->
                pipeline.hasStreams()
                    && !stream.isResync()
                    && (choice.stream() == null || stream.name().equals(choice.stream())))
        .map(
            stream ->
                new StreamView(
                    stream.name(),
                    pipeline.keyOf(stream.name(), stream.key()),
                    ColumnView.of(
                        staged.streams().columns().getOrDefault(stream.columns(), List.of()),
                        pipeline),
                    stream.records(),
                    stream.rejected(),
                    false))
        .toList();
  }

  private static List<String> firstLines(Path file, long count) throws IOException {
    try (Stream<String> lines = Files.lines(file)) {
      return lines.limit(count).toList();
    }
  }
}
