package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.keyed.StateView;
import dev.txn.engine.log.DedupeView;
import dev.txn.engine.log.KeptInput;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.ErasedColumnGuard;
import dev.txn.engine.operation.session.OutputOrder;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.repair.ReplayPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Stages the transactions of a replay again, oldest first, and adds each to the {@link ReplayPlan},
 * which compares it with the outputs.
 */
public final class ReplayStager {
  private final Pipeline pipeline;
  private final ReplayScope scope;
  private final WriteSession session;
  private final NavigableSet<Long> chosenTxids;
  private final LaterTransactions later;
  private final Map<Long, Restaged> stagedEarly = new HashMap<>();
  private final Set<Long> uncutInput = new TreeSet<>();
  private final Set<Long> withTodaysSql = new TreeSet<>();

  /**
   * Creates a stager that applies {@code scope} to the {@code chosen} transactions. Any other
   * transaction is read as it was committed.
   */
  public ReplayStager(ReplayScope scope, WriteSession session, List<Transaction> chosen) {
    this.pipeline = scope.pipeline();
    this.scope = scope;
    this.session = session;
    this.chosenTxids =
        chosen.stream().map(Transaction::txid).collect(Collectors.toCollection(TreeSet::new));
    this.later = new LaterTransactions(scope, session);
  }

  /**
   * Stages each transaction and adds it to the plan. {@code redoLater} is as in {@link
   * Replay.Options}.
   */
  List<Replay.Result> stageInto(
      ReplayPlan plan, Supplier<List<OutputReconciler.Declared>> selected, boolean redoLater)
      throws IOException {
    try (Restager restager =
        new Restager(
            scope,
            session,
            chosenTxids,
            redoLater ? Restager.TodaysSql.FOR_CHOSEN : Restager.TodaysSql.FOR_ALL)) {
      // The log is read again, since finishing interrupted work may have changed the transactions.
      List<Transaction> all = chosenTxids.stream().map(session.log()::get).toList();
      if (!pipeline.transform().stateLookups().isEmpty()) {
        all = withReadersOfState(restager, all, redoLater);
      } else if (redoLater) {
        all = withThoseNeeded(restager, all, plan, selected.get());
      }
      restager.tryLaterOnOldHistory(all);
      Set<Long> backFilled =
          Transaction.windowOf(all.get(0).metadata()).isPresent()
              ? OutputOrder.findBackFilled(session.log())
              : Set.of();
      return stage(
          restager,
          all,
          plan,
          selected,
          (transaction, output) -> {
            if (backFilled.contains(transaction.txid())) {
              requireAnyOrder(transaction, output);
            }
            return true;
          });
    }
  }

  /**
   * Stages these transactions for an erasure, and adds the {@code wanted} outputs that have them
   * already. Returns those whose kept input has erased records that cannot be cut out.
   */
  public Set<Long> stageToErase(
      ReplayPlan plan,
      Supplier<List<OutputReconciler.Declared>> selected,
      List<Transaction> all,
      BiPredicate<Transaction, StagedOutput> wanted)
      throws IOException {
    try (Restager restager =
        new Restager(scope, session, chosenTxids, Restager.TodaysSql.FOR_NONE)) {
      stage(
          restager,
          all,
          plan,
          selected,
          wanted.and(
              (transaction, output) ->
                  transaction
                      .shareOf(output.name())
                      .map(OutputShare::delivered)
                      // The pipeline that is read may have given the transaction another stream
                      // too.
                      .orElse(
                          pipeline.source().readsPipeline()
                              && Template.isOfTemplate(output.name()))));
    }
    return uncutInput;
  }

  /** The staged transactions that have got today's SQL in place of another. */
  public Set<Long> withTodaysSql() {
    return withTodaysSql;
  }

  private List<Replay.Result> stage(
      Restager restager,
      List<Transaction> all,
      ReplayPlan plan,
      Supplier<List<OutputReconciler.Declared>> selected,
      BiPredicate<Transaction, StagedOutput> wanted)
      throws IOException {
    TransactionLog log = session.log();
    Set<Long> txids = all.stream().map(Transaction::txid).collect(Collectors.toSet());
    boolean hasChangedState = false;
    List<Replay.Result> compared = new ArrayList<>();
    restager.expect(all.stream().filter(each -> !stagedEarly.containsKey(each.txid())).toList());
    try (DedupeView keys = session.dedupeView();
        StateView state = session.stateView()) {
      keys.startReplayOf(txids);
      for (Transaction transaction : all) {
        Restaged early = stagedEarly.get(transaction.txid());
        Restaged restaged = early != null ? early : restager.stage(transaction);
        AttemptOutcome.Staged staged = restaged.staged();
        ErasedColumnGuard.requireStillLeftOut(transaction, staged, log);
        restager.scopeOf(transaction).refuseOverlap(transaction, staged, log);
        requireDedupeDependents(transaction, staged, txids, restager.isErasure());
        if (pipeline.hasStreams()) {
          session.admitNewStreams(staged.input());
          plan.addOutputs(selected.get());
        }
        // A transaction that is redone only for a keyed output leaves the other outputs alone,
        // unless the SQL now gets other records or state.
        boolean isWhole =
            chosenTxids.contains(transaction.txid())
                || hasChangedState
                || !staged.compareWithLog(log, transaction).isUnchanged();
        hasChangedState |= changesState(transaction, staged, selected.get());
        if (compared.size() + 1 < all.size()) {
          scope.carryState(state, transaction, staged);
        }
        if (staged.input().dedupe() != null && all.size() > 1) {
          keys.addReplayedKeys(transaction.txid(), staged.request().folder());
        }
        compared.add(
            Replay.Result.of(
                pipeline,
                transaction,
                staged,
                chosenTxids.contains(transaction.txid()),
                plan.add(
                    transaction,
                    staged,
                    restaged.definition(),
                    restaged::definitionOf,
                    restager.outputsWithoutInput(transaction),
                    output ->
                        (isWhole || output.keying() != null) && wanted.test(transaction, output))));
        if (staged.request().pinned().keepsAnew()
            && staged.input().erasedCount() > 0
            && Files.notExists(KeptInput.inAttempt(staged.request().folder()))) {
          uncutInput.add(transaction.txid());
        }
        if (restaged.replacesSql()) {
          withTodaysSql.add(transaction.txid());
        }
      }
    }
    return compared;
  }

  /**
   * Throws if the input has changed, and a later transaction that {@code dedupe} has compared with
   * it is not replayed too. If a corrected file no longer has a record, that later transaction may
   * now have to deliver it.
   */
  private void requireDedupeDependents(
      Transaction transaction,
      AttemptOutcome.Staged staged,
      Set<Long> replayed,
      boolean isErasure) {
    Prepared prepared = transaction.prepared();
    if (prepared == null || prepared.input().digest().equals(staged.input().digest())) {
      return;
    }
    long txid = transaction.txid();
    Supplier<Stream<Transaction>> leftAlone =
        () -> session.log().transactionsFrom(txid).filter(each -> !replayed.contains(each.txid()));
    String changed = "the input of transaction " + txid + " has changed, and ";
    if (staged.input().dedupe() != null
        && leftAlone.get().anyMatch(each -> scope.mayShareKeys(transaction, each))) {
      throw new TxnException(
          ErrorCode.LATER_TRANSACTIONS_NEEDED,
          changed + "with it what \"dedupe\" drops from later ones",
          ReplayScope.REDO_LATER_HINT);
    } else if (isErasure || !scope.acceptChanged()) {
      return;
    }
    // Today's dedupe does not find these if it has been removed or shortened since.
    Optional<Transaction> dependent =
        leftAlone.get().filter(each -> hasDroppedDuplicatesOf(each, txid)).findFirst();
    if (dependent.isPresent()) {
      throw new TxnException(
          ErrorCode.LATER_TRANSACTIONS_NEEDED,
          changed
              + "transaction "
              + dependent.get().txid()
              + " has dropped records as duplicates of it",
          "nothing was changed. Replay them together: txn replay --accept-changed --txid "
              + chosenTxids.first()
              + "..");
    }
  }

  private boolean hasDroppedDuplicatesOf(Transaction transaction, long holder) {
    return transaction.isLive()
        && transaction.prepared() != null
        && transaction.requirePrepared().input().duplicates() > 0
        && session.log().dedupeKeys().holdersOfDropped(transaction.txid()).contains(holder);
  }

  /**
   * Adds the later transactions that dedupe needs, or the keyed outputs that the replay changes.
   */
  private List<Transaction> withThoseNeeded(
      Restager restager,
      List<Transaction> chosen,
      ReplayPlan plan,
      List<OutputReconciler.Declared> outputs)
      throws IOException {
    if (!pipeline.transform().dedupes().isEmpty() || session.log().halfChangedFrom().isPresent()) {
      return later.dependingOn(chosenTxids, chosenTxids.first());
    }
    SortedMap<Long, AttemptOutcome.Staged> staged = new TreeMap<>();
    restager.expect(chosen);
    for (Transaction each : chosen) {
      Restaged restaged = restager.stage(each);
      stagedEarly.put(each.txid(), restaged);
      staged.put(each.txid(), restaged.staged());
    }
    Map<Destination, Long> changed = later.findChangedOutputs(staged, outputs);
    boolean areApart = true;
    long first = Long.MAX_VALUE;
    for (Map.Entry<Destination, Long> each : changed.entrySet()) {
      areApart = areApart && later.canStayInPlace(each.getKey(), staged.tailMap(each.getValue()));
      first = Math.min(first, later.startOfRedo(each.getKey(), each.getValue()));
    }
    if (areApart) {
      changed.keySet().forEach(output -> plan.leaveLaterInPlace(output.name()));
    }
    return areApart ? chosen : later.dependingOn(chosenTxids, first);
  }

  /** Adds all later transactions, if they are asked for or would look up other state. */
  private List<Transaction> withReadersOfState(
      Restager restager, List<Transaction> chosen, boolean redoLater) throws IOException {
    TransactionLog log = session.log();
    List<Transaction> withLater =
        log.transactionsFrom(chosenTxids.first())
            .filter(
                each ->
                    chosenTxids.contains(each.txid())
                        || (each.isLive() && each.txid() < log.totals().oldestUnfinished()))
            .toList();
    return redoLater || withLater.size() == chosen.size() || wouldChangeState(restager, chosen)
        ? withLater
        : chosen;
  }

  /**
   * Stages the transactions on trial, since a replay must know all of its transactions before it
   * stages the first.
   */
  private boolean wouldChangeState(Restager restager, List<Transaction> chosen) throws IOException {
    try (StateView state = session.stateView()) {
      for (Transaction transaction : chosen) {
        AttemptOutcome.Staged staged = restager.stage(transaction).staged();
        if (!scope.findChangedState(transaction, staged).isEmpty()) {
          return true;
        } else if (transaction.txid() < chosenTxids.last()) {
          scope.carryState(state, transaction, staged);
        }
        session.staging().discard(staged.request().folder(), session.runContext()::warn);
      }
      return false;
    }
  }

  private static void requireAnyOrder(Transaction backFilled, StagedOutput rows) {
    if (rows.changesRows() && rows.dependsOnOrder()) {
      throw new TxnException(
          ErrorCode.INCOMPATIBLE_CHANGE,
          "output \""
              + rows.name()
              + "\" depends on the order of its rows, and transaction "
              + backFilled.txid()
              + " has an older window than those before it",
          "nothing was changed. Load all windows in order, with txn rewind --to 0 or txn reset. In"
              + " a chain, do that on the first pipeline");
    }
  }

  private boolean changesState(
      Transaction transaction,
      AttemptOutcome.Staged staged,
      List<OutputReconciler.Declared> selected) {
    List<String> changed = scope.findChangedState(transaction, staged);
    for (String output : changed) {
      if (selected.stream().noneMatch(each -> each.destination().name().equals(output))) {
        throw new TxnException(
            ErrorCode.LATER_TRANSACTIONS_NEEDED,
            "transaction "
                + transaction.txid()
                + " now gives other rows to output \""
                + output
                + "\", which the SQL of later ones reads",
            "nothing was changed; replay without --output or --leave");
      }
    }
    return !changed.isEmpty();
  }
}
