package dev.txn.engine.operation.erase;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.sql.LocalSql;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.ErasureLog;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.repair.LaterTransactions;
import dev.txn.engine.operation.repair.ReplayStager;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.repair.ReplayPlan;
import dev.txn.engine.rows.Erasures;
import dev.txn.engine.statedir.StateFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code txn erase}. It replays the transactions that have the person's records, with those
 * left out. Where the input is gone, it removes rows by the outputs' own columns. Then it purges
 * the outputs and the state.
 */
public final class Erase {
  private final Pipeline pipeline;
  private final ReplayScope scope;
  private final WriteSession session;
  private final TransactionLog log;
  private final Erasures erasures;
  private final List<OutputEraser> outputs;
  private final Set<Long> keptToDrop = new TreeSet<>();
  private final Set<Long> withTodaysSql = new TreeSet<>();
  private final Set<String> notRecomputed = new HashSet<>();
  private final List<Unreached> unreached = new ArrayList<>();
  private final List<String> notes = new ArrayList<>();
  private InputSearch search;

  /**
   * A place that may still have the person.
   *
   * @param output the output whose readers may still get the person's rows; null for another place
   */
  public record Unreached(@Nullable String output, String what) {}

  /**
   * What was erased. It holds none of the values.
   *
   * @param records how many were found in the input that could be read
   * @param transactions those whose records or rows were removed
   * @param notes which values it has not found, and what else it has changed, one sentence each
   */
  public record Result(
      String pipeline,
      String column,
      long records,
      List<Long> transactions,
      List<String> notes,
      List<Unreached> notReached) {
    public boolean missesAnOutput() {
      return notReached.stream().anyMatch(each -> each.output() != null);
    }
  }

  private Erase(
      Pipeline pipeline,
      CommandContext context,
      WriteSession session,
      @Nullable ErasureRequest request,
      LocalSql sql) {
    this.pipeline = pipeline;
    this.scope =
        new ReplayScope(
            pipeline,
            context,
            pipeline.source().readsPipeline(),
            request != null && request.currentLookups());
    this.session = session;
    this.log = session.log();
    Erasures added = request == null ? Erasures.NONE : request.resolve(pipeline, log);
    session.deliverer().checkMarks();
    session.finisher().finishIntent();
    if (request != null) {
      refuseWhileOwingRows();
    }
    session.finisher().finishPrepared();
    session.intentExecutor().fenceDoubtfulOutputs();
    this.erasures = log.erasureLog().all().plus(added);
    session.useErasures(erasures);
    // Outputs are searched only for the new values, unless an earlier erasure was interrupted.
    ErasedColumns sought =
        new ErasedColumns(
            pipeline, log, log.erasureLog().unfinished().isPresent() ? erasures : added, sql);
    this.outputs =
        session.declaredOutputs().stream()
            .map(output -> new OutputEraser(pipeline, session, output, sought))
            .filter(OutputEraser::isConcerned)
            .toList();
    this.search = InputSearch.of(pipeline, context, log, erasures);
    if (request != null) {
      new UnmatchedValues(pipeline, context, log, request).describe(search).ifPresent(notes::add);
    }
  }

  public static Result execute(
      Pipeline pipeline,
      CommandContext context,
      ErasureRequest request,
      Confirmation confirmation) {
    CommandTarget.requireState(pipeline.state());
    return run(pipeline, context, request, confirmation);
  }

  /**
   * Finishes an erasure that was interrupted, or that the upstream pipeline has begun. The log
   * keeps the outputs that it cannot reach, as {@link MissedWork}.
   */
  public static void finishInterrupted(Pipeline pipeline, CommandContext context) {
    run(pipeline, context, null, consequences -> true);
  }

  private static Result run(
      Pipeline pipeline,
      CommandContext context,
      @Nullable ErasureRequest request,
      Confirmation confirmation) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          StateFolder state = new StateFolder(pipeline.state());
          try (WriteSession session = new WriteSession(pipeline, context)) {
            StateEraser inState = new StateEraser(state, session.log());
            Erase erase;
            List<Long> changed;
            try (LocalSql sql = OutputEraser.openSql(pipeline, session)) {
              erase = new Erase(pipeline, context, session, request, sql);
              changed = erase.removeRows(confirmation);
              erase.purge(inState);
            }
            inState.purge();
            if (request == null) {
              erase.storeMissedOutputs();
            } else {
              erase.unreached.addAll(inState.findLeftovers(request.distinctive()));
            }
            erase.unreached.add(
                new Unreached(
                    null, "the source, any backup, and whatever has copied from the outputs"));
            session.finishErasure();
            return new Result(
                pipeline.name(),
                request == null ? "" : request.column(),
                erase.search.records(),
                changed,
                erase.notes,
                erase.unreached.stream().distinct().toList());
          }
        });
  }

  /**
   * Plans, asks, stores the intent, and carries it out. Returns the transactions that have changed.
   */
  private List<Long> removeRows(Confirmation confirmation) throws IOException {
    Map<String, Long> superseding = log.lastReplacements();
    ReplayPlan plan;
    try {
      plan = stage(superseding);
    } catch (TxnException e) {
      if (e.code() != ErrorCode.CANNOT_UNDO) {
        throw e;
      }
      // The state that the SQL looked up then is no longer known.
      search = search.withoutReplay();
      plan = stage(superseding);
    }
    Set<String> clean = search.digestsWithoutErased(log);
    outputs.forEach(output -> output.missedRows().findStray(clean).ifPresent(unreached::add));
    List<Long> affected = search.affected().stream().map(Transaction::txid).toList();
    Set<String> byKey =
        outputs.stream()
            .filter(output -> output.canDeleteKeys() && output.beyondReach(affected).isEmpty())
            .map(OutputEraser::name)
            .collect(Collectors.toSet());
    List<Intent.Step> steps =
        new ArrayList<>(
            plan.stepsToErase(session.deliverer()::newMark, byKey::contains, notRecomputed::add));
    for (OutputEraser output : outputs) {
      steps.addAll(
          output.planReplacements(
              search.unreadIn(output).tailSet(superseding.getOrDefault(output.name(), 0L))));
    }
    boolean dropsUndo =
        log.erasureLog().unfinished().filter(ErasureLog.Unfinished::dropsUndo).isPresent()
            || !notRecomputed.isEmpty()
            || hasSupersededRows()
            || outputs.stream()
                .anyMatch(output -> output.isKeyed() && !search.unreadIn(output).isEmpty());
    ErasureText text =
        new ErasureText(
            search,
            steps,
            dropsUndo,
            session.declaredOutputs().stream().anyMatch(output -> output.type().equals("iceberg")));
    notes.addAll(text.sideEffects(outputs, withTodaysSql, keptToDrop));
    text.changedSettings(log, pipeline.definition()).ifPresent(notes::add);
    confirmation.require(text.consequences(notes));
    log.erasureLog().begin(erasures, new ErasureLog.Unfinished(dropsUndo));
    plan.storeIntent(Intent.groupedByTransaction(steps));
    session.finisher().finishIntent();
    return Stream.concat(
            affected.stream(),
            steps.stream()
                .filter(step -> search.unread().contains(step.txid()))
                .map(Intent.Step::txid))
        .distinct()
        .sorted()
        .toList();
  }

  private ReplayPlan stage(Map<String, Long> superseding) throws IOException {
    ReplayPlan plan =
        new ReplayPlan(log, changeable(), session.rowComparer(), session.runContext());
    List<Transaction> replayed = transactionsToReplay();
    if (!replayed.isEmpty()) {
      ReplayStager stager = new ReplayStager(scope, session, search.affected());
      keptToDrop.addAll(
          stager.stageToErase(
              plan,
              this::changeable,
              replayed,
              (transaction, output) ->
                  output.keying() != null
                      || transaction.txid() >= superseding.getOrDefault(output.name(), 0L)));
      withTodaysSql.addAll(stager.withTodaysSql());
    }
    return plan;
  }

  private void purge(StateEraser inState) throws IOException {
    boolean dropsUndo = log.erasureLog().unfinished().orElseThrow().dropsUndo();
    if (dropsUndo && hasSupersededRows()) {
      log.dropUndo(transaction -> true);
    }
    for (OutputEraser output : outputs) {
      if (dropsUndo) {
        output.deleteKeysAndUndo();
      }
      output.moveMark();
    }
    for (OutputEraser output : outputs) {
      unreached.addAll(output.purge(search.unreadIn(output), dropsUndo));
    }
    reportRemovedOutputs();
    inState.dropKeptInput(
        Stream.concat(keptToDrop.stream(), search.unread().stream()).collect(Collectors.toSet()));
    inState.dropUnusedUndo();
    log.erasureLog()
        .mask(
            erasures.valuesOf(entry -> true),
            txid -> !search.unread().contains(txid) && InputSearch.hasInput(log.get(txid)));
  }

  /** No user reads the result of an erasure that a run finishes. */
  private void storeMissedOutputs() {
    for (Unreached each : unreached) {
      String output = each.output();
      if (output != null) {
        log.missedWork()
            .add(
                MissedWork.unreported(
                    output,
                    null,
                    session.runContext().ticker().now(),
                    pipeline.secrets().mask("the erasure has not reached " + each.what()),
                    "remove the person there yourself"));
      }
    }
  }

  private void reportRemovedOutputs() {
    Set<String> declared =
        session.declaredOutputs().stream()
            .map(output -> output.destination().name())
            .collect(Collectors.toSet());
    log.transactionsFrom(1)
        .flatMap(
            each ->
                each.outputShares().stream()
                    .filter(
                        share ->
                            share.outdated()
                                || each.status() == Status.RETRACTED
                                || search.unread().contains(each.txid())))
        .filter(
            share ->
                share.delivered() && share.staged().rows() > 0 && !declared.contains(share.name()))
        .map(OutputShare::name)
        .distinct()
        .forEach(
            name ->
                unreached.add(
                    new Unreached(
                        name, "output \"" + name + "\", which the pipeline no longer has")));
  }

  /** Committing such a transaction would send the person's rows where they cannot be erased. */
  private void refuseWhileOwingRows() {
    log.awaitingCommit()
        .ifPresent(
            prepared -> {
              for (OutputShare share : prepared.outputShares()) {
                if (!share.delivered()
                    && share.staged().rows() > 0
                    && changeable().stream()
                        .noneMatch(output -> output.destination().name().equals(share.name()))) {
                  throw new TxnException(
                      ErrorCode.WRONG_TRANSACTION,
                      "transaction "
                          + prepared.txid()
                          + " has yet to go to output \""
                          + share.name()
                          + "\", which cannot take rows back",
                      "nothing was erased. First let txn run send it as it is, or give it up with"
                          + " txn skip");
                }
              }
            });
  }

  private List<OutputReconciler.Declared> changeable() {
    return session.declaredOutputs().stream()
        .filter(output -> OutputEraser.canChange(output.destination()))
        .toList();
  }

  private boolean hasSupersededRows() {
    Set<String> superseded = log.possibleReplacements().keySet();
    return outputs.stream()
        .anyMatch(output -> !output.isKeyed() && superseded.contains(output.name()));
  }

  /**
   * The affected transactions, and the later ones that keyed outputs and dedupe need. A state
   * output that has lost its undo is rebuilt from the start, if all the input is there.
   */
  private List<Transaction> transactionsToReplay() {
    List<Destination> keyed =
        session.declaredOutputs().stream()
            .map(OutputReconciler.Declared::destination)
            .filter(Destination::isKeyed)
            .toList();
    if (search.affected().isEmpty()
        || (keyed.isEmpty() && pipeline.transform().dedupes().isEmpty())) {
      return search.affected();
    }
    long first = search.affected().get(0).txid();
    LaterTransactions later = new LaterTransactions(scope, session);
    return log.transactionsFrom(
            search.unread().isEmpty()
                ? keyed.stream()
                    .map(output -> later.startOfRedo(output, first))
                    .reduce(first, Math::min)
                : first)
        .filter(
            each ->
                InputSearch.hasInput(each)
                    && !search.unread().contains(each.txid())
                    && (each.isLive() || search.affected().contains(each)))
        .toList();
  }
}
