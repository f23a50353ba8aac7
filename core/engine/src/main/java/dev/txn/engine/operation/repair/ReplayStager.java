package dev.txn.engine.operation.repair;

import dev.txn.api.rows.Column;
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
import java.util.stream.Collectors;

/**
 * Stages the transactions of a replay again, oldest first and several at once, and adds each to the
 * {@link ReplayPlan}, which compares it with the outputs.
 */
final class ReplayStager {
  private final Pipeline pipeline;
  private final ReplayScope scope;
  private final WriteSession access;
  private final NavigableSet<Long> named;
  private final Function<Transaction, Optional<Path>> kept;
  private final Map<List<Column>, Boolean> fitsSql = new HashMap<>();

  /**
   * Creates a stager that applies {@code scope} to the {@code chosen} transactions. Any other
   * transaction is read as it was committed.
   */
  ReplayStager(ReplayScope scope, WriteSession access, List<Transaction> chosen) {
    this.pipeline = scope.pipeline();
    this.scope = scope;
    this.access = access;
    this.named =
        chosen.stream().map(Transaction::txid).collect(Collectors.toCollection(TreeSet::new));
    this.kept = access.staging().findKeptInput();
    fitsSql.put(access.columns(), true);
  }

  /**
   * Stages each transaction and adds it to the plan. {@code redoLater} is as in {@link
   * Replay.Options}.
   */
  List<Replay.Result> stageInto(ReplayPlan revision, boolean redoLater) throws IOException {
    TransactionLog log = access.log();
    // Read the transactions from the log again, since finishing interrupted work may have changed
    // them.
    List<Transaction> all =
        redoLater
            ? log.from(named.first()).filter(this::dependsOnNamed).toList()
            : named.stream().map(log::get).toList();
    Set<Long> txids = all.stream().map(Transaction::txid).collect(Collectors.toSet());
    int window = pipeline.maxPending(scope.host().placement().usualPending());
    AttemptRunner reprocessor =
        new AttemptRunner(
            access.processor(), access.staging(), access.retries(), pipeline.policy().timeout());
    List<Replay.Result> compared = new ArrayList<>();
    try (DedupeView keys = access.keys()) {
      keys.decideAnew(txids);
      int started = 0;
      for (Transaction transaction : all) {
        for (; started < Math.min(all.size(), compared.size() + window); started++) {
          reprocessor.startAhead(
              all.get(started), columnsOf(all.get(started)), pinsOf(all.get(started)));
        }
        AttemptOutcome.Staged staged =
            Replay.inContext(
                transaction,
                () -> reprocessor.stage(transaction, columnsOf(transaction), pinsOf(transaction)));
        scopeOf(transaction).refuseOverlap(transaction, staged, log);
        scopeOf(transaction).requireThoseThatShareKeys(transaction, staged, log, txids);
        // A transaction that is redone only for a keyed output leaves the other outputs alone,
        // unless the SQL now gets different records.
        boolean isWhole =
            named.contains(transaction.txid()) || !staged.account(log, transaction).isUnchanged();
        if (staged.input().dedupe() != null && all.size() > 1) {
          keys.add(transaction.txid(), staged.order().folder());
        }
        compared.add(
            Replay.Result.of(
                pipeline,
                transaction,
                staged,
                revision.add(transaction, staged, output -> isWhole || output.keying() != null)));
      }
    } finally {
      reprocessor.abandon();
    }
    return compared;
  }

  /**
   * Whether the transaction was chosen, may share dedupe keys with a chosen transaction, or was
   * merged into a keyed output.
   */
  private boolean dependsOnNamed(Transaction transaction) {
    return named.contains(transaction.txid())
        || named.stream().anyMatch(txid -> scope.mayShareKeys(access.log().get(txid), transaction))
        || (transaction.status() != Status.RETRACTED
            && transaction.shares().stream()
                .anyMatch(share -> share.delivered() && share.staged().keying() != null));
  }

  private ReplayScope scopeOf(Transaction transaction) {
    return named.contains(transaction.txid())
        ? scope
        : new ReplayScope(pipeline, scope.host(), false, false);
  }

  private PinnedInput pinsOf(Transaction transaction) {
    return scopeOf(transaction).loosen(PinnedInput.of(transaction, kept.apply(transaction)));
  }

  /**
   * Returns the columns as they were guessed for this transaction, or today's columns if today's
   * SQL does not bind to those.
   */
  private List<Column> columnsOf(Transaction transaction) {
    List<Column> then = scope.columnsOf(transaction, access.log());
    return fitsSql.computeIfAbsent(
            then,
            columns -> SqlEngine.problems(pipeline.transform().withColumns(columns)).isEmpty())
        ? then
        : access.columns();
  }
}
