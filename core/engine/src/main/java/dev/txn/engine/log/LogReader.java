package dev.txn.engine.log;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.storage.DatabaseFiles;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.RefusedRows;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.StreamTotals;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.support.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiPredicate;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;

/** Reads the transaction log. {@link TransactionLog} adds the methods that write. */
public abstract class LogReader {
  final Storage storage;
  volatile LogTotals totals;
  volatile StateIdentity identity;

  LogReader(Storage storage) {
    this.storage = storage;
    this.identity = require(LogKeys.IDENTITY, StateIdentity.class);
    this.totals = require(LogKeys.TOTALS, LogTotals.class);
  }

  public StateIdentity identity() {
    return identity;
  }

  public LogTotals totals() {
    return totals;
  }

  public Optional<Transaction> find(long txid) {
    return read(LogKeys.transaction(txid), Transaction.class);
  }

  public Transaction get(long txid) {
    return require(LogKeys.transaction(txid), Transaction.class);
  }

  /**
   * Returns the transaction with this txid or, if a gap in the txids ends there, the transaction
   * before the gap.
   */
  public Optional<Transaction> atOrBefore(long txid) {
    long real = txid;
    for (Optional<Long> before = read(LogKeys.gap(real), Long.class);
        before.isPresent();
        before = read(LogKeys.gap(real), Long.class)) {
      real = before.get();
    }
    return real == 0 ? Optional.empty() : Optional.of(get(real));
  }

  /** Whether the output has had rows of an input that a replay has replaced, or a reset dropped. */
  public boolean hasForgottenInputOf(String output) {
    return read(LogKeys.FORGOTTEN_INPUT + output, Boolean.class).isPresent();
  }

  /** The txids that an output may have had from a state that was lost, or newer than this one. */
  public List<Long> lostTxidsOf(String output) {
    Set<Long> known = transactionsFrom(1).map(Transaction::txid).collect(Collectors.toSet());
    long removed = read(LogKeys.EXTRA_REMOVED + output, Long.class).orElse(0L);
    long kept = extraKeptUpTo(output);
    return LongStream.rangeClosed(
            output(output).map(OutputState::firstTxid).orElse(1L), totals().lastTxid())
        .boxed()
        .filter(txid -> !known.contains(txid) && (txid > removed || txid <= kept))
        .toList();
  }

  /** Returns the newest transaction up to {@code txid} that matches the predicate. */
  public Optional<Transaction> findNewest(long txid, Predicate<Transaction> wanted) {
    Optional<Transaction> found = atOrBefore(txid);
    while (found.isPresent() && !wanted.test(found.get())) {
      found = atOrBefore(found.get().txid() - 1);
    }
    return found;
  }

  /** The transactions from this txid on, oldest first. */
  public Stream<Transaction> transactionsFrom(long txid) {
    return LongStream.rangeClosed(txid, totals.lastTxid())
        .mapToObj(this::find)
        .flatMap(Optional::stream);
  }

  /** Returns the intent of the unfinished replay or rewind, if there is one. */
  public Optional<Intent> intent() {
    return read(LogKeys.INTENT, Intent.class);
  }

  /**
   * Returns the first txid that an abandoned repair left half changed in the outputs, unless a
   * later repair has corrected that.
   */
  public Optional<Long> halfChangedFrom() {
    return read(LogKeys.HALF_CHANGED_FROM, Long.class);
  }

  /** Returns a text that changes whenever a repair changes the past. */
  public String revision() {
    return read(LogKeys.REVISION, String.class).orElse("");
  }

  /** Returns the intent's remaining steps, in order. */
  public Stream<Intent.Step> stepsLeft() {
    return intent()
        .map(intent -> LongStream.range(intent.done(), intent.steps()))
        .orElse(LongStream.empty())
        .mapToObj(index -> require(LogKeys.step(index), Intent.Step.class));
  }

  /** The names of the folders in {@code StagingFolder} that unfinished work needs. */
  public Set<String> neededFolders() {
    return Stream.of(
            awaitingCommit().stream().map(prepared -> prepared.requirePrepared().folder()),
            stepsLeft().map(Intent.Step::folder).filter(Objects::nonNull),
            intent().stream()
                .flatMap(intent -> intent.newInput().stream())
                .map(txid -> get(txid).requirePrepared().folder()))
        .flatMap(names -> names)
        .collect(Collectors.toSet());
  }

  /** Whether {@code keep.undo} still covers the transaction. */
  public boolean hasUndo(long txid) {
    return storage.get(LogKeys.storeUndo(txid)) != null;
  }

  /** The newest transaction that joined a lookup file with this digest; 0 if none has. */
  public long lastUseOfLookup(String digest) {
    return read(LogKeys.lookupUse(digest), Long.class).orElse(0L);
  }

  /** Returns the PREPARED transaction, if there is one. */
  public Optional<Transaction> awaitingCommit() {
    return find(totals.oldestUnfinished()).filter(oldest -> oldest.status() == Status.PREPARED);
  }

  /** One of a prepared transaction's rejects, numbered from 0. */
  public Reject reject(long txid, long index) {
    return require(LogKeys.reject(txid, index), Reject.class);
  }

  /**
   * Returns all of a transaction's rejects: those of the input, and then the rows that outputs have
   * refused.
   */
  public Stream<Reject> rejects(Transaction transaction) {
    long txid = transaction.txid();
    Stream<Reject> all =
        LongStream.range(
                0,
                transaction.prepared() == null
                    ? 0
                    : transaction.requirePrepared().input().rejected())
            .mapToObj(index -> reject(txid, index));
    for (Map.Entry<String, RefusedRows> output : transaction.refused().entrySet()) {
      all =
          Stream.concat(
              all,
              LongStream.range(0, output.getValue().rows())
                  .mapToObj(
                      index ->
                          require(LogKeys.refusal(txid, output.getKey(), index), Reject.class)));
    }
    return all;
  }

  /** Every output: first those of the pipeline file, and then those that templates stand for. */
  public List<OutputState> outputs() {
    return Stream.concat(
            plainOutputs().stream(),
            readAll(LogKeys.OUTPUTS_OF_TEMPLATES, OutputState.class).stream())
        .toList();
  }

  public Optional<OutputState> output(String name) {
    return Template.isOfTemplate(name)
        ? read(LogKeys.OUTPUTS_OF_TEMPLATES + name, OutputState.class)
        : plainOutputs().stream().filter(state -> state.name().equals(name)).findFirst();
  }

  List<OutputState> plainOutputs() {
    return List.of(require(LogKeys.OUTPUTS, OutputState[].class));
  }

  /** The named streams that transactions have had, in order. */
  public List<StreamState> streams() {
    return readAll(LogKeys.STREAMS, StreamState.class).stream()
        .filter(stream -> !stream.name().isEmpty())
        .toList();
  }

  public Optional<StreamState> stream(String name) {
    return read(LogKeys.STREAMS + name, StreamState.class);
  }

  public StreamTotals totalsOf(String stream) {
    return read(LogKeys.STREAM_TOTALS + stream, StreamTotals.class).orElse(StreamTotals.NONE);
  }

  /**
   * Whether the first load of the source is not over, so that the outputs are not yet a copy of it.
   */
  public boolean isCopyIncomplete() {
    return storage.get(LogKeys.INCOMPLETE) != null;
  }

  /**
   * For each output: the newest transaction whose complete batch has replaced all its earlier rows.
   */
  public Map<String, Long> lastReplacements() {
    Map<String, Long> newest = new HashMap<>();
    replacements((transaction, share) -> share.delivered())
        .forEach((output, txids) -> newest.put(output, txids.last()));
    return newest;
  }

  /**
   * For each output: the transactions whose complete batches may have replaced its earlier rows.
   * One that was given up may have landed all the same.
   */
  public Map<String, NavigableSet<Long>> possibleReplacements() {
    return replacements(
        (transaction, share) -> share.delivered() || transaction.status() != Status.RETRACTED);
  }

  private Map<String, NavigableSet<Long>> replacements(
      BiPredicate<Transaction, OutputShare> counts) {
    Map<String, NavigableSet<Long>> byOutput = new HashMap<>();
    // A pipeline that has never had a complete batch has no stream in the log.
    if (!readAll(LogKeys.STREAMS, StreamState.class).isEmpty()) {
      transactionsFrom(1)
          .forEach(
              each ->
                  each.outputShares().stream()
                      .filter(share -> share.staged().replacesAll() && counts.test(each, share))
                      .forEach(
                          share ->
                              byOutput
                                  .computeIfAbsent(share.name(), name -> new TreeSet<>())
                                  .add(each.txid())));
    }
    return byOutput;
  }

  /** The intent's next step, and those after it that may be committed together with it. */
  public List<Intent.Step> nextSteps() {
    List<Intent.Step> next = new ArrayList<>();
    for (Iterator<Intent.Step> steps = stepsLeft().iterator(); steps.hasNext(); ) {
      Intent.Step step = steps.next();
      if (!next.isEmpty() && !next.get(0).goesWith(step)) {
        break;
      }
      next.add(step);
    }
    return next;
  }

  public Optional<LastDefinition> lastDefinition() {
    return read(LogKeys.LAST_DEFINITION, LastDefinition.class);
  }

  public Definition definition(String key) {
    return require(LogKeys.definition(key), Definition.class);
  }

  /** Returns the oldest unfinished txid that is not prepared. It may not be planned yet either. */
  public long firstUnprepared() {
    return totals().oldestUnfinished() + (awaitingCommit().isPresent() ? 1 : 0);
  }

  /** Returns the columns after the newest guess; empty if no column has been guessed. */
  public List<Column> learnedColumns() {
    return columns(read(LogKeys.COLUMNS, String.class).orElse(null));
  }

  /** The columns under a key from {@link Prepared#columns}. */
  public List<Column> columns(@Nullable String key) {
    return key == null ? List.of() : List.of(require(LogKeys.columns(key), Column[].class));
  }

  /**
   * Returns the txids for which the output holds rows from an older reading of the input than the
   * log has.
   */
  public List<Long> outdatedIn(String output) {
    List<Long> txids = new ArrayList<>();
    storage.scan(
        LogKeys.OUTDATED,
        (key, value) -> {
          long txid = LogKeys.txidAfter(LogKeys.OUTDATED, key);
          if (get(txid).shareOf(output).filter(OutputShare::holdsOutdatedRows).isPresent()) {
            txids.add(txid);
          }
          return true;
        });
    return txids;
  }

  /** Maps each secret in the stored metadata to the mask that reports show in its place. */
  public Map<String, String> storedMasks() {
    return read(LogKeys.MASKS, StoredMasks.class).map(StoredMasks::byValue).orElse(Map.of());
  }

  /**
   * Whether this state was restored from a backup, and has not yet been checked against every
   * output's mark.
   */
  public boolean isNewlyRestored() {
    return storage.get(LogKeys.RESTORED) != null;
  }

  /**
   * Returns the txid up to which the user has accepted an output's extra rows, which the log has no
   * record of; 0 if none are accepted.
   */
  public long extraKeptUpTo(String output) {
    return read(LogKeys.extraKept(output), Long.class).orElse(0L);
  }

  public Optional<RunFailure> lastFailure() {
    return read(LogKeys.FAILURE, RunFailure.class);
  }

  private <T> List<T> readAll(String prefix, Class<T> type) {
    List<T> all = new ArrayList<>();
    storage.scan(prefix, (key, value) -> all.add(parse(key, value, type)));
    return all;
  }

  <T> T require(String key, Class<T> type) {
    return read(key, type).orElseThrow(() -> damaged(key, "is missing", null));
  }

  <T> Optional<T> read(String key, Class<T> type) {
    byte[] value = storage.get(key);
    return value == null ? Optional.empty() : Optional.of(parse(key, value, type));
  }

  private static <T> T parse(String key, byte[] value, Class<T> type) {
    try {
      return Json.read(value, type);
    } catch (JacksonException e) {
      throw damaged(key, "cannot be read", e);
    }
  }

  private static TxnException damaged(String key, String how, @Nullable Exception cause) {
    return new TxnException(
        ErrorCode.STATE_DAMAGED,
        "the state is damaged: its entry " + key + " " + how,
        DatabaseFiles.DAMAGE_HINT,
        cause);
  }
}
