package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.StreamBatch;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.operation.proof.Resync;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.operation.session.SourceStreams;
import dev.txn.engine.operation.session.StateOwner;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.repair.AdoptPlan;
import dev.txn.engine.repair.ExtraRows;
import dev.txn.engine.repair.IntentExecutor;
import dev.txn.engine.repair.OutputStatements;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.statedir.WriterLock;
import dev.txn.engine.support.Txids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Runs {@code txn adopt}, which accepts the outputs as they now are, after telling the user what
 * may be missing or repeated.
 */
public final class Adopt {
  private static final int MAX_LISTED = 5;

  private final Pipeline pipeline;
  private final RunContext runContext;
  private final StateFolder state;
  private final OpenOutputs outputs;
  private final Extra extra;
  private List<StreamBatch> newStreams = List.of();

  /** What to do with {@link ExtraRows}. */
  public enum Extra {
    LIST,
    REMOVE,
    KEEP
  }

  /**
   * The outcome of the adoption.
   *
   * @param consequences empty if the state and the outputs already agreed
   * @param extra the rows that the log does not know, as lines for the user
   * @param next the commands with which the pipeline goes on, in their order
   */
  public record Result(
      String pipeline,
      List<String> consequences,
      long nextTxid,
      List<String> extra,
      List<String> next) {}

  /** {@code cleanOutputs} are those that have no row of a lost state afterwards. */
  private record Plan(
      AdoptPlan adoptPlan,
      List<ExtraRows> extraRows,
      List<String> cleanOutputs,
      List<String> extraRowLines,
      List<String> consequences) {}

  private Adopt(Pipeline pipeline, CommandContext context, OpenOutputs outputs, Extra extra) {
    this.pipeline = pipeline;
    this.runContext = context.runContextFor(pipeline);
    this.state = new StateFolder(pipeline.state());
    this.outputs = outputs;
    this.extra = extra;
  }

  public static Result execute(
      Pipeline pipeline, CommandContext context, Extra extra, Confirmation confirmation) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          try (OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
            Adopt adopt = new Adopt(pipeline, context, outputs, extra);
            return adopt.state.exists()
                ? adopt.adoptIntoExistingState(context, confirmation)
                : adopt.adoptIntoNewState(context, confirmation);
          }
        });
  }

  private Result adoptIntoExistingState(CommandContext context, Confirmation confirmation)
      throws IOException {
    try (WriterLock lock = context.awaitLock(state::lock);
        TransactionLog log = state.open(lock)) {
      StateOwner.require(pipeline, log.identity());
      openStreams(log, context);
      Plan plan = plan(log);
      if (!plan.consequences().isEmpty()) {
        confirmation.require(
            Stream.concat(plan.extraRowLines().stream(), plan.consequences().stream()).toList());
        applyPlan(plan, log);
      }
      return resultOf(plan, log, context);
    }
  }

  /**
   * Adopts the outputs into a new state. The folder is created only once the user has agreed, so
   * that a refusal leaves nothing behind.
   */
  private Result adoptIntoNewState(CommandContext context, Confirmation confirmation)
      throws IOException {
    TransactionLog empty = TransactionLog.scratch(StateOwner.newIdentity(pipeline));
    openStreams(empty, context);
    Plan plan = plan(empty);
    if (plan.consequences().isEmpty()) {
      return resultOf(plan, empty, context);
    }
    confirmation.require(
        Stream.concat(plan.extraRowLines().stream(), plan.consequences().stream()).toList());
    try (WriterLock lock = context.awaitLock(state::lock)) {
      if (state.exists()) {
        throw new TxnException(
            ErrorCode.LOCKED,
            "another txn has created the state meanwhile",
            "nothing was changed; try again");
      }
      try (TransactionLog log = state.create(lock, empty.identity())) {
        applyPlan(plan, log);
        return resultOf(plan, log, context);
      }
    }
  }

  /**
   * A state that was lost or restored does not know every stream whose outputs have marks, so the
   * source is asked too.
   */
  private void openStreams(TransactionLog log, CommandContext context) {
    newStreams = SourceStreams.unknownTo(log, pipeline, context);
    outputs.withStreamsOf(log).withStreams(newStreams);
  }

  private Plan plan(TransactionLog log) {
    boolean givesInputOnce = pipeline.source().emitter().givesInputOnce();
    AdoptPlan adoptPlan = new AdoptPlan(log, outputs.declared(), givesInputOnce, runContext);
    List<ExtraRows> extraRows = new ArrayList<>();
    List<String> clean = new ArrayList<>();
    for (OutputReconciler.Declared output : outputs.declared()) {
      ExtraRows found = runContext.retrier().get(() -> ExtraRows.find(output.destination(), log));
      if (!(extra == Extra.REMOVE ? found.txids() : found.unaccepted()).isEmpty()) {
        extraRows.add(found);
      }
      if (extra == Extra.REMOVE) {
        if (found.areAllKnown(log, adoptPlan)) {
          clean.add(output.destination().name());
        } else {
          found.refuseIfLeftInSum(output.keying(), adoptPlan);
        }
      }
    }
    List<String> consequences = new ArrayList<>(adoptPlan.consequences());
    if (extra == Extra.REMOVE) {
      extraRows.forEach(found -> found.requireRemovable(log, adoptPlan));
    }
    for (List<ExtraRows> alike : groupByTxids(extraRows)) {
      String rows =
          "The rows of "
              + Txids.describe(alike.get(0).txids())
              + (alike.size() == 1 ? " in output " : " in the outputs ")
              + OutputStatements.quoted(namesOf(alike));
      if (extra == Extra.REMOVE) {
        consequences.add(
            rows
                + (givesInputOnce
                    ? " will be removed for good, since the source gives its input only once."
                        + " --keep-extra keeps that history."
                    : " will be removed. They come back only if the source still has their input,"
                        + " unchanged."));
      } else if (extra == Extra.KEEP) {
        consequences.add(rows + " stay, and txn verify no longer counts them as a difference.");
      }
    }
    log.missedWork().unsettled().stream()
        .filter(MissedWork::isReported)
        .forEach(
            missed -> consequences.add("It is accepted that " + missed.warning().message() + "."));
    return new Plan(adoptPlan, extraRows, clean, describeExtraRows(extraRows), consequences);
  }

  private static List<List<ExtraRows>> groupByTxids(List<ExtraRows> extraRows) {
    return List.copyOf(
        extraRows.stream()
            .collect(
                Collectors.groupingBy(ExtraRows::txids, LinkedHashMap::new, Collectors.toList()))
            .values());
  }

  private static List<String> namesOf(List<ExtraRows> extraRows) {
    return extraRows.stream().map(found -> found.destination().name()).toList();
  }

  /** A few transactions are listed with their files, and more are summed up. */
  private List<String> describeExtraRows(List<ExtraRows> extraRows) {
    if (extraRows.stream().mapToInt(found -> found.txids().size()).sum() > MAX_LISTED) {
      return groupByTxids(extraRows).stream()
          .map(
              alike ->
                  OutputStatements.subjectOf(namesOf(alike))
                      + " has extra rows of "
                      + Txids.describe(alike.get(0).txids())
                      + ".")
          .map(pipeline.secrets()::mask)
          .toList();
    }
    StagingFolder scratch = StagingFolder.temporary();
    try {
      List<String> lines = new ArrayList<>();
      for (ExtraRows found : extraRows) {
        for (long txid : found.txids()) {
          lines.add(
              "Output \""
                  + found.destination().name()
                  + "\" has extra rows of transaction "
                  + txid
                  + found.describeFiles(txid, scratch.root().resolve("held-" + lines.size())));
        }
      }
      return lines.stream().map(line -> pipeline.secrets().mask(line) + ".").toList();
    } finally {
      scratch.discard(scratch.root(), runContext::warn);
    }
  }

  private void applyPlan(Plan plan, TransactionLog log) throws IOException {
    log.missedWork().acceptReported();
    if (!plan.adoptPlan().consequences().isEmpty()) {
      log.storeStreams(
          newStreams.stream()
              .map(stream -> StreamState.unread(stream.name(), stream.key()))
              .toList());
      plan.adoptPlan().storeIn(log, state.staging());
      state.lastRefusal().clear();
    }
    IntentExecutor executor =
        new IntentExecutor(
            log,
            state.staging(),
            new Deliverer(log, state.staging(), outputs.destinations(), runContext),
            runContext);
    for (ExtraRows found : plan.extraRows()) {
      if (extra == Extra.REMOVE) {
        found.remove(executor);
      } else if (extra == Extra.KEEP) {
        log.repairLog().acceptExtraRows(found.destination().name(), found.txids().last());
      }
    }
    log.repairLog().noteExtraRowsRemoved(plan.cleanOutputs());
  }

  private Result resultOf(Plan plan, TransactionLog log, CommandContext context) {
    return new Result(
        pipeline.name(),
        plan.consequences().stream().map(pipeline.secrets()::mask).toList(),
        log.totals().lastTxid() + 1,
        plan.extraRowLines(),
        nextCommands(log, context));
  }

  private List<String> nextCommands(TransactionLog log, CommandContext context) {
    if (!pipeline.source().emitter().givesInputOnce()
        || !Resync.hasLostPosition(pipeline, context, log)) {
      return List.of("run");
    }
    // A state that has read nothing may not take over what the source keeps for the lost one.
    return log.findNewest(log.totals().lastTxid(), each -> each.prepared() != null).isPresent()
        ? List.of("resync")
        : List.of("retire", "run", "resync");
  }
}
