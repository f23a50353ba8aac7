package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.keyed.StateView;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.loop.AttemptRunner;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.chain.GoneStreams;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.process.Processor;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.yaml.EarlierSql;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

/**
 * Stages past transactions again, several at once. A transaction that the user has chosen gets
 * today's SQL and columns, and any other those that it was committed with.
 */
final class Restager implements AutoCloseable {
  private final Pipeline pipeline;
  private final ReplayScope scope;
  private final WriteSession session;
  private final TransactionLog log;
  private final Set<Long> chosen;
  private final TodaysSql todaysSql;
  private final boolean isErasure;
  private final String today;
  private final GoneStreams gone;
  private final Function<Transaction, Optional<Path>> keptInputFinder;
  private final Map<List<Column>, Boolean> sqlBindsToColumns = new HashMap<>();
  private final Map<String, Boolean> stagesAsToday = new HashMap<>();
  private final Map<String, AttemptRunner> runners = new HashMap<>();
  private final List<Processor> processors = new ArrayList<>();
  private final Deque<Transaction> expected = new ArrayDeque<>();
  private final Set<Long> unproven = new HashSet<>();
  private int startedAhead;

  /** Which transactions get today's SQL. */
  enum TodaysSql {
    FOR_ALL,
    FOR_CHOSEN,
    /** An erasure changes the input of the chosen transactions, but not their SQL. */
    FOR_NONE
  }

  Restager(ReplayScope scope, WriteSession session, Set<Long> chosen, TodaysSql todaysSql) {
    this.pipeline = scope.pipeline();
    this.scope = scope;
    this.session = session;
    this.log = session.log();
    this.chosen = chosen;
    this.todaysSql = todaysSql;
    this.isErasure = todaysSql == TodaysSql.FOR_NONE;
    this.today = pipeline.definition().key();
    this.keptInputFinder = session.staging().findKeptInput();
    this.gone = new GoneStreams(pipeline, scope.context());
    sqlBindsToColumns.put(session.columns(), true);
    runners.put(today, runnerOf(session.processor()));
  }

  /** Says which transactions {@link #stage} is asked for next, so that they can start early. */
  void expect(List<Transaction> transactions) {
    // Dedupe and state lookups read what the replayed transactions before have staged.
    if (!pipeline.readsEarlierTransactions()) {
      expected.addAll(transactions);
    }
  }

  /**
   * Under dedupe or a state lookup, a later transaction's new rows cannot show that a changed
   * setting leaves it alone. So it is first staged over the history that it was committed with.
   * Call this before the replay changes that history.
   */
  void tryLaterOnOldHistory(List<Transaction> all) throws IOException {
    if (!pipeline.readsEarlierTransactions()) {
      return;
    }
    try (StateView state = session.stateView()) {
      for (Transaction each : all) {
        Map<String, Set<String>> definitions = definitionsOf(each);
        if (!chosen.contains(each.txid())
            && !definitions.keySet().stream().allMatch(this::feedsSqlAsToday)) {
          Optional<Restaged> tried = stageWithEach(each, definitions);
          if (tried.isEmpty() || !hasRowsOf(each, tried.get(), share -> true)) {
            unproven.add(each.txid());
          } else {
            scope.carryState(state, each, tried.get().staged());
          }
          tried.ifPresent(this::discard);
        }
      }
    }
  }

  Restaged stage(Transaction transaction) throws IOException {
    startAhead();
    startedAhead = Math.max(0, startedAhead - 1);
    Map<String, Set<String>> definitions = definitionsOf(transaction);
    if (definitions.keySet().equals(Set.of(today))) {
      return stageWith(today, transaction);
    }
    // Every staging uses today's dedupe, so its keys must not be stored under another one's
    // definition. An erasure says so and asks.
    boolean hasOtherDedupe = !isErasure && !hasTodaysDedupe(transaction);
    Optional<Restaged> asCommitted =
        hasOtherDedupe ? Optional.empty() : stageAsCommitted(transaction, definitions);
    if (asCommitted.isPresent()) {
      return asCommitted.get();
    }
    // Format 1 did not record the SQL of a replay, which may well be today's.
    Restaged asToday = stageWith(today, transaction);
    if (!chosen.contains(transaction.txid()) && hasCommittedRows(transaction, asToday)) {
      return asToday;
    } else if (isErasure) {
      return new Restaged(asToday.staged(), today, Map.of(), true);
    }
    throw new TxnException(
        ErrorCode.LATER_TRANSACTIONS_NEEDED,
        "the replay needs transaction "
            + transaction.txid()
            + (hasOtherDedupe
                ? " again, but \"dedupe\" has changed since, and today's pipeline gives it"
                    + " other rows than it committed"
                : " again, but its SQL no longer gives the rows that it committed, so a setting or"
                    + " a variable has changed too"),
        "nothing was changed. Put that back, or give the later transactions today's pipeline "
            + (scope.acceptChanged()
                ? "first: txn replay --txid " + transaction.txid()
                : "as well: txn replay --txid " + Collections.min(chosen))
            + "..");
  }

  /** The outputs whose input cannot be read again, and which therefore stay as they are. */
  Set<String> outputsWithoutInput(Transaction transaction) {
    return gone.outputsIn(transaction);
  }

  boolean isErasure() {
    return isErasure;
  }

  ReplayScope scopeOf(Transaction transaction) {
    return chosen.contains(transaction.txid())
        ? scope
        : new ReplayScope(pipeline, scope.context(), false, false);
  }

  @Override
  public void close() {
    runners.values().forEach(AttemptRunner::cancelStartedAhead);
    processors.forEach(Processor::close);
    gone.close();
  }

  private void startAhead() {
    int window = pipeline.maxPending(scope.context().processorFactory().defaultMaxPending());
    for (; startedAhead < window && !expected.isEmpty(); startedAhead++) {
      Transaction next = expected.remove();
      String definition = definitionsOf(next).keySet().iterator().next();
      // SQL of another day may fail to load, which only stage() can deal with.
      Optional.ofNullable(runners.get(definition))
          .ifPresent(
              runner -> runner.startAhead(next, columnsOf(next, definition), pinnedInputOf(next)));
    }
  }

  /** Returns empty if the transaction's own SQL fails now, or gives other rows than it should. */
  private Optional<Restaged> stageAsCommitted(
      Transaction transaction, Map<String, Set<String>> definitions) throws IOException {
    // 0.1.0 did not record the SQL of a replay. An erasure changes the rows, so they cannot prove
    // which SQL has given them either.
    if (chosen.contains(transaction.txid())
        && transaction.requirePrepared().input().version() == null) {
      return Optional.empty();
    }
    return stageWithEach(transaction, definitions)
        .filter(
            tried ->
                (mayDiffer(transaction, tried.staged()) && !unproven.contains(transaction.txid()))
                    || hasCommittedRows(transaction, tried));
  }

  /** Returns empty if the SQL of one of these definitions fails now. */
  private Optional<Restaged> stageWithEach(
      Transaction transaction, Map<String, Set<String>> definitions) throws IOException {
    try {
      Restaged all = null;
      for (Map.Entry<String, Set<String>> each : definitions.entrySet()) {
        Restaged next = stageWith(each.getKey(), transaction);
        all = all == null ? next : all.with(next, each.getValue());
      }
      return Optional.ofNullable(all);
    } catch (TxnException e) {
      // The earlier SQL may read a column, a lookup or a variable that has changed.
      if (e.fault() != Fault.PERMANENT && e.fault() != Fault.WRONG_USAGE) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** The definitions to stage with, each with its outputs. The first also reads the records. */
  private Map<String, Set<String>> definitionsOf(Transaction transaction) {
    Prepared prepared = transaction.prepared();
    if (prepared == null
        || todaysSql == TodaysSql.FOR_ALL
        || (chosen.contains(transaction.txid()) && !isErasure)) {
      return Map.of(today, Set.of());
    }
    UnaryOperator<String> orToday = key -> stagesAsToday(key) ? today : key;
    String own = orToday.apply(prepared.definition());
    Map<String, Set<String>> outputs =
        new TreeMap<>(
            Comparator.comparing((String key) -> !key.equals(own)).thenComparing(key -> key));
    prepared
        .outputs()
        .forEach(
            share ->
                outputs
                    .computeIfAbsent(
                        orToday.apply(prepared.definitionOf(share)), key -> new HashSet<>())
                    .add(share.name()));
    return outputs.isEmpty() ? Map.of(own, Set.of()) : outputs;
  }

  private boolean hasTodaysDedupe(Transaction transaction) {
    Prepared prepared = transaction.requirePrepared();
    List<String> streams = prepared.input().streams().stream().map(StreamInput::name).toList();
    return log.definition(prepared.definition())
        .dedupeKeysOf(streams)
        .equals(pipeline.definition().dedupeKeysOf(streams));
  }

  private boolean feedsSqlAsToday(String definition) {
    return definition.equals(today) || log.definition(definition).feedsSqlAs(log.definition(today));
  }

  private void discard(Restaged tried) {
    session.staging().discard(tried.staged().request().folder(), session.runContext()::warn);
  }

  private boolean stagesAsToday(String definition) {
    return stagesAsToday.computeIfAbsent(
        definition, key -> log.definition(key).stagesSameRowsAs(pipeline.definition()));
  }

  /** Whether the same SQL may rightly give other rows, since it gets other records or state. */
  private boolean mayDiffer(Transaction transaction, AttemptOutcome.Staged staged) {
    return chosen.contains(transaction.txid())
        || !pipeline.transform().stateLookups().isEmpty()
        || !Objects.equals(staged.input().dedupe(), transaction.requirePrepared().input().dedupe());
  }

  /** A replay touches the outputs without a key only if their rows may differ. */
  private boolean hasCommittedRows(Transaction transaction, Restaged tried) {
    return hasRowsOf(
        transaction,
        tried,
        share -> share.staged().keying() != null || mayDiffer(transaction, tried.staged()));
  }

  private boolean hasRowsOf(
      Transaction transaction, Restaged tried, Predicate<OutputShare> counts) {
    Set<String> withoutInput = outputsWithoutInput(transaction);
    return transaction.outputShares().stream()
        .filter(
            share -> !withoutInput.contains(share.name()) && share.delivered() && !share.outdated())
        .filter(counts)
        .noneMatch(share -> share.outdatedUnlessIn(tried.staged().outputs()).outdated());
  }

  private Restaged stageWith(String definition, Transaction transaction) {
    AttemptRunner runner = runners.computeIfAbsent(definition, this::newRunner);
    return new Restaged(
        Replay.stageNamingTransaction(
            transaction,
            () ->
                runner.stage(
                    transaction, columnsOf(transaction, definition), pinnedInputOf(transaction))),
        definition,
        Map.of(),
        false);
  }

  private AttemptRunner newRunner(String definition) {
    Transform earlier =
        EarlierSql.of(
            pipeline, log.definition(definition), scope.context().environmentOf(pipeline));
    Processor processor = session.newProcessor(pipeline.withTransform(earlier));
    processors.add(processor);
    return runnerOf(processor);
  }

  private AttemptRunner runnerOf(Processor processor) {
    return new AttemptRunner(
        processor, session.staging(), session.runContext(), pipeline.policy().timeout());
  }

  private PinnedInput pinnedInputOf(Transaction transaction) {
    PinnedInput pinned =
        scopeOf(transaction)
            .relaxPinnedInput(
                gone.relax(
                    transaction, PinnedInput.of(transaction, keptInputFinder.apply(transaction))));
    return isErasure && chosen.contains(transaction.txid()) ? pinned.toErase() : pinned;
  }

  /**
   * Returns the columns as they were guessed for this transaction, or today's columns if today's
   * SQL does not bind to those.
   */
  private List<Column> columnsOf(Transaction transaction, String definition) {
    List<Column> then = scope.columnsOf(transaction, log);
    if (!definition.equals(today)) {
      // An erasure finds its records by today's columns.
      return isErasure && chosen.contains(transaction.txid())
          ? then
          : log.definition(definition)
              .columnsFrom(then, log.columns(transaction.requirePrepared().columns()));
    }
    return sqlBindsToColumns.computeIfAbsent(
            then,
            columns -> SqlEngine.problems(pipeline.transform().withColumns(columns)).isEmpty())
        ? then
        : session.columns();
  }
}
