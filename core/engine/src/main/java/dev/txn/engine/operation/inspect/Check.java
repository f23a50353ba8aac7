package dev.txn.engine.operation.inspect;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.Column;
import dev.txn.api.source.OpaqueEmitter;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.loop.DedupeChangeGuard;
import dev.txn.engine.operation.chain.ChainErasureGuard;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DroppedColumnsWarning;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.MarkCheck;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.pipeline.Mode;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.StreamBinding;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Runs {@code txn check}, which finds what would stop a run. It changes nothing, and does not start
 * the emitter's program.
 */
public final class Check {
  private Check() {}

  /**
   * The report on a pipeline that is ready to run.
   *
   * @param columns empty if only a run or a preview can find the columns; the SQL is then not
   *     checked
   * @param warnings columns that would be lost, SQL that may give other rows in a replay, and
   *     totals that would not add up
   */
  public record Result(
      String pipeline,
      String mode,
      List<ColumnView> columns,
      List<Guarantee> outputs,
      List<Problem> warnings,
      List<StreamView> streams) {}

  /**
   * The delivery guarantee of one output: "exactly once", "at least once", "at most once" or
   * "none".
   */
  public record Guarantee(String name, String type, String guarantee) {}

  public static Result execute(Pipeline pipeline, CommandContext context) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          try (TransactionLog log = DryRun.openLogIfAny(pipeline);
              OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
            List<Column> columns = DryRun.columns(pipeline, context, log);
            List<Problem> problems =
                new ArrayList<>(SqlEngine.problems(pipeline.transform().withColumns(columns)));
            collectProblem(
                problems, pipeline.source().place(), () -> probeSource(pipeline, context, log));
            List<StreamBatch> streams = new ArrayList<>();
            if (pipeline.hasStreams() && problems.isEmpty()) {
              collectProblem(
                  problems,
                  pipeline.source().place(),
                  () -> streams.addAll(StreamCheck.findStreams(pipeline, context, log)));
            }
            StreamBinding.Result bound =
                bind(pipeline, problems.isEmpty() ? columns : List.of(), streams);
            problems.addAll(bound.problems());
            List<Guarantee> guarantees =
                probeOutputs(pipeline, outputs.withStreams(streams), bound, problems);
            if (!problems.isEmpty()) {
              throw new PipelineFileException(pipeline.file(), maskSecrets(problems, pipeline));
            }
            MarkCheck.requireMatchingMarks(pipeline, context, outputs);
            if (log != null) {
              ChainErasureGuard.check(pipeline, log, context);
              TransactionLog copy = log.scratchCopy();
              copy.storeDefinition("", pipeline.definition(), log.outputs());
              DedupeChangeGuard.refuseWhilePrepared(copy, pipeline.definition().key());
            }
            return new Result(
                pipeline.name(),
                pipeline.source().mode().toString(),
                ColumnView.of(columns, pipeline),
                guarantees,
                maskSecrets(
                    Stream.of(
                            DroppedColumnsWarning.find(pipeline, log).stream(),
                            SqlEngine.replayHazards(pipeline.transform()).stream(),
                            SqlEngine.mergeHazards(pipeline).stream(),
                            bound.warnings().stream(),
                            pipeline.literalPlaceholders().stream())
                        .flatMap(each -> each)
                        .toList(),
                    pipeline),
                streams.stream()
                    .map(
                        stream ->
                            new StreamView(
                                stream.name(),
                                pipeline.keyOf(stream.name(), stream.key()),
                                ColumnView.of(stream.fields(), pipeline),
                                0,
                                0,
                                false))
                    .toList());
          }
        });
  }

  private static StreamBinding.Result bind(
      Pipeline pipeline, List<Column> columns, List<StreamBatch> streams) {
    if (!streams.isEmpty()) {
      return StreamBinding.bind(pipeline, streams);
    }
    List<List<ResultColumn>> results =
        SqlEngine.resultColumns(pipeline.transform().withColumns(columns));
    Map<String, List<ResultColumn>> byOutput = new HashMap<>();
    pipeline.outputs().forEach(output -> byOutput.put(output.name(), results.get(byOutput.size())));
    return new StreamBinding.Result(List.of(), List.of(), byOutput);
  }

  /**
   * Probes every open output, and returns the guarantee of each that the file declares. A template
   * without streams has not been opened, and so has none yet.
   */
  private static List<Guarantee> probeOutputs(
      Pipeline pipeline, OpenOutputs outputs, StreamBinding.Result bound, List<Problem> problems) {
    List<Guarantee> guarantees = new ArrayList<>();
    for (Pipeline.Output output : pipeline.declaredOutputs()) {
      List<Destination> opened =
          outputs.destinations().stream()
              .filter(destination -> Template.chooses(output.name(), destination.name()))
              .toList();
      for (Destination destination : opened) {
        List<ResultColumn> stored =
            bound.columnsOfOutput().getOrDefault(destination.name(), List.of()).stream()
                .filter(column -> !destination.isKeyed() || !column.name().equals(Effect.OP_COLUMN))
                .toList();
        collectProblem(problems, output.place(), () -> destination.probe(stored));
      }
      guarantees.add(
          new Guarantee(
              output.name(),
              output.committer().type(),
              opened.isEmpty()
                  ? "not known until it has a stream"
                  : describeGuarantee(pipeline.source().mode(), opened.get(0).isExactlyOnce())));
    }
    return guarantees;
  }

  private static void probeSource(
      Pipeline pipeline, CommandContext context, @Nullable TransactionLog log) {
    try (DryRun dryRun = new DryRun(pipeline, context, log);
        OpaqueEmitter<JsonNode> emitter =
            pipeline.source().emitter().open(context.pluginContextFor(pipeline))) {
      emitter.probe();
      if (!dryRun.hasNext() && log == null) {
        context.runContextFor(pipeline).warn("the source has nothing to read yet");
      }
      dryRun.checkSource();
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "emitter", e);
    }
  }

  private static String describeGuarantee(Mode mode, boolean neverRepeats) {
    if (mode == Mode.NON_TRANSACTIONAL) {
      return neverRepeats ? "at most once" : "none";
    }
    return neverRepeats ? "exactly once" : "at least once";
  }

  private static void collectProblem(List<Problem> problems, FilePosition place, Runnable probe) {
    try {
      probe.run();
    } catch (TxnException e) {
      problems.add(new Problem(place, e.getMessage(), e.hint()));
    }
  }

  private static List<Problem> maskSecrets(List<Problem> problems, Pipeline pipeline) {
    return problems.stream().map(problem -> problem.masked(pipeline.secrets())).toList();
  }
}
