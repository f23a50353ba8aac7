package dev.txn.engine.operation.repair;

import dev.txn.api.rows.Column;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.DedupeView;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.loop.AttemptRunner;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.repair.ReplayPlan;
import dev.txn.engine.sql.SqlEngine;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Stages the transactions of a replay again, oldest first and several at once, and adds each to the
 * {@link ReplayPlan}, which compares it with the outputs.
 */
final class ReplayStager {
  private final Pipeline pipeline;
  private final ReplayScope scope;
  private final WriteSession session;
  private final NavigableSet<Long> chosenTxids;
  private final Function<Transaction, Optional<Path>> keptInputFinder;
  private final Map<List<Column>, Boolean> sqlBindsToColumns = new HashMap<>();

  /**
   * Creates a stager that applies {@code scope} to the {@code chosen} transactions. Any other
   * transaction is read as it was committed.
   */
  ReplayStager(ReplayScope scope, WriteSession session, List<Transaction> chosen) {
    this.pipeline = scope.pipeline();
    this.scope = scope;
    this.session = session;
    this.chosenTxids =
        chosen.stream().map(Transaction::txid).collect(Collectors.toCollection(TreeSet::new));
    this.keptInputFinder = session.staging().findKeptInput();
    sqlBindsToColumns.put(session.columns(), true);
  }

  /**
   * Stages each transaction and adds it to the plan. {@code redoLater} is as in {@link
   * Replay.Options}.
   */
  List<Replay.Result> stageInto(
      ReplayPlan plan, Supplier<List<OutputReconciler.Declared>> selected, boolean redoLater)
      throws IOException {
    TransactionLog log = session.log();
    // Read the transactions from the log again, since finishing interrupted work may have changed
    // them.
    List<Transaction> all =
        redoLater
            ? log.transactionsFrom(chosenTxids.first()).filter(this::dependsOnChosen).toList()
            : chosenTxids.stream().map(log::get).toList();
    Set<Long> txids = all.stream().map(Transaction::txid).collect(Collectors.toSet());
    // Dedupe decides against the keys of the replayed transactions that have been staged.
    int window =
        pipeline.transform().dedupe() != null
            ? 1
            : pipeline.maxPending(scope.context().processorFactory().defaultMaxPending());
    AttemptRunner runner =
        new AttemptRunner(
            session.processor(),
            session.staging(),
            session.runContext(),
            pipeline.policy().timeout());
    List<Replay.Result> compared = new ArrayList<>();
    try (DedupeView keys = session.dedupeView()) {
      keys.startReplayOf(txids);
      int started = 0;
      for (Transaction transaction : all) {
        for (; started < Math.min(all.size(), compared.size() + window); started++) {
          runner.startAhead(
              all.get(started), columnsOf(all.get(started)), pinnedInputOf(all.get(started)));
        }
        AttemptOutcome.Staged staged =
            Replay.stageNamingTransaction(
                transaction,
                () ->
                    runner.stage(transaction, columnsOf(transaction), pinnedInputOf(transaction)));
        scopeOf(transaction).refuseOverlap(transaction, staged, log);
        scopeOf(transaction).requireDedupeDependents(transaction, staged, log, txids);
        if (pipeline.hasStreams()) {
          session.admitNewStreams(staged.input());
          plan.addOutputs(selected.get());
        }
        // A transaction that is redone only for a keyed output leaves the other outputs alone,
        // unless the SQL now gets different records.
        boolean isWhole =
            chosenTxids.contains(transaction.txid())
                || !staged.compareWithLog(log, transaction).isUnchanged();
        if (staged.input().dedupe() != null && all.size() > 1) {
          keys.addReplayedKeys(transaction.txid(), staged.request().folder());
        }
        compared.add(
            Replay.Result.of(
                pipeline,
                transaction,
                staged,
                plan.add(transaction, staged, output -> isWhole || output.keying() != null)));
      }
    } finally {
      runner.cancelStartedAhead();
    }
    return compared;
  }

  /**
   * Whether the transaction was chosen, may share dedupe keys with a chosen transaction, or was
   * merged into a keyed output.
   */
  private boolean dependsOnChosen(Transaction transaction) {
    return chosenTxids.contains(transaction.txid())
        || chosenTxids.stream()
            .anyMatch(txid -> scope.mayShareKeys(session.log().get(txid), transaction))
        || (transaction.status() != Status.RETRACTED
            && transaction.outputShares().stream()
                .anyMatch(share -> share.delivered() && share.staged().keying() != null));
  }

  private ReplayScope scopeOf(Transaction transaction) {
    return chosenTxids.contains(transaction.txid())
        ? scope
        : new ReplayScope(pipeline, scope.context(), false, false);
  }

  private PinnedInput pinnedInputOf(Transaction transaction) {
    return scopeOf(transaction)
        .relaxPinnedInput(PinnedInput.of(transaction, keptInputFinder.apply(transaction)));
  }

  /**
   * Returns the columns as they were guessed for this transaction, or today's columns if today's
   * SQL does not bind to those.
   */
  private List<Column> columnsOf(Transaction transaction) {
    List<Column> then = scope.columnsOf(transaction, session.log());
    return sqlBindsToColumns.computeIfAbsent(
            then,
            columns -> SqlEngine.problems(pipeline.transform().withColumns(columns)).isEmpty())
        ? then
        : session.columns();
  }
}
