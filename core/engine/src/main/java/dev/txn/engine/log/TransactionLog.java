package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.source.Attempt;
import dev.txn.engine.log.storage.InMemoryStorage;
import dev.txn.engine.log.storage.Storage;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.RunFailure;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Stores every transaction and its changes of status. Each change is one atomic write, which is
 * synced unless it is housekeeping. {@link Status} has the legal transitions.
 *
 * <p>Only the oldest unfinished transaction may leave PLANNED, so at most one is PREPARED. {@link
 * RepairLog} has the changes that rewrite history. Only one thread may use a log.
 */
public final class TransactionLog extends LogReader implements AutoCloseable {

  private final CoordinatorStore store;
  private final StateTables tables = new StateTables(this);
  private boolean inDoubt;

  /** Opens the log in a storage that was given {@link #firstEntries}. */
  public TransactionLog(Storage storage) {
    super(storage);
    this.store = new CoordinatorStore(storage);
  }

  /** Returns the entries of an empty log. */
  public static Map<String, byte @Nullable []> firstEntries(StateIdentity identity) {
    return Map.of(
        LogKeys.IDENTITY,
        Json.bytes(identity),
        LogKeys.PROGRESS,
        Json.bytes(LogTotals.NONE),
        LogKeys.OUTPUTS,
        Json.bytes(List.of()));
  }

  /** Returns the entries that a backup has in addition to those of the original log. */
  public static Map<String, byte[]> entriesOfACopy() {
    return Map.of(LogKeys.RESTORED, Json.bytes(true));
  }

  /** Whether a write has failed, so that the disk may hold more than this object shows. */
  public boolean isInDoubt() {
    return inDoubt;
  }

  public CoordinatorStore store() {
    return store;
  }

  public StateTables tables() {
    return tables;
  }

  public RepairLog repairs() {
    return new RepairLog(this);
  }

  public DedupeKeys dedupeKeys() {
    return new DedupeKeys(this);
  }

  /** Returns a copy of this log whose changes stay in memory. */
  public TransactionLog scratchCopy() {
    return new TransactionLog(new InMemoryStorage(storage));
  }

  /** Returns an empty log whose changes stay in memory. */
  public static TransactionLog scratch(StateIdentity identity) {
    return new TransactionLog(new InMemoryStorage(firstEntries(identity)));
  }

  /**
   * Stores the pipeline file's current path, definition and outputs. Writes nothing if they are
   * unchanged.
   */
  public void define(String pipelineFile, Definition definition, List<OutputState> outputs) {
    LastDefinition today = new LastDefinition(pipelineFile, definition.key());
    if (!setup().equals(Optional.of(today)) || !outputs().equals(outputs)) {
      new LogBatch(this)
          .put(LogKeys.SETUP, today)
          .put(LogKeys.definition(today.definition()), definition)
          .put(LogKeys.OUTPUTS, outputs)
          .write();
    }
  }

  /** Adds to {@link #standIns}. Call it before storing metadata that contains these secrets. */
  public void addStandIns(Map<String, String> found) {
    if (!found.isEmpty() && !standIns().keySet().containsAll(found.keySet())) {
      Map<String, String> all = new TreeMap<>(found);
      all.putAll(standIns());
      new LogBatch(this).put(LogKeys.STAND_INS, new StoredMasks(all)).writeUnsynced();
    }
  }

  /** Records that a restored state agrees with every output. */
  public void confirmRestore() {
    new LogBatch(this).delete(LogKeys.RESTORED).writeUnsynced();
  }

  /**
   * Stores the next transaction as planned, in one write with its first attempt and the buffered
   * writes to the coordinator's store.
   */
  public Transaction plan(Instant time, JsonNode metadata) {
    long txid = progress.lastTxid() + 1;
    Transaction planned =
        new Transaction(txid, Status.PLANNED, 1, time, metadata, null, null, null, Map.of());
    LogBatch change = new LogBatch(this).put(planned).progress(progress.withLastTxid(txid));
    store.moveInto(change, txid, new CoordinatorStore.Undo(Map.of())).write();
    return planned;
  }

  /**
   * Replaces the metadata of a planned transaction. The same write saves the coordinator's store,
   * as {@link #saveStore(long)} does.
   */
  public void amend(long txid, JsonNode metadata) {
    Transaction planned = get(txid);
    verify(planned.status() == Status.PLANNED, "a prepared transaction is amended");
    writeWithStore(new LogBatch(this).put(planned.withMetadata(metadata)), txid);
  }

  /** Saves the buffered writes to the coordinator's store, in a synced write of their own. */
  public void saveStore() {
    if (store.hasWaitingWrites()) {
      saveStore(atOrBefore(progress.lastTxid()).map(Transaction::txid).orElse(0L));
    }
  }

  /**
   * Like {@link #saveStore()}, but puts the before-images into the undo record of {@code txid}. So
   * a rewind that keeps that transaction keeps the writes.
   */
  public void saveStore(long txid) {
    writeWithStore(new LogBatch(this), txid);
  }

  private void writeWithStore(LogBatch change, long txid) {
    store
        .moveInto(
            change, txid, read(LogKeys.storeUndo(txid), CoordinatorStore.Undo.class).orElse(null))
        .write();
  }

  /**
   * Erases the newest transaction, which found no input, and undoes its writes to the coordinator's
   * store.
   */
  public void unplan(long txid) {
    oldest(txid, Status.PLANNED);
    verify(txid == progress.lastTxid(), "only the newest transaction can be unplanned");
    new LogBatch(this)
        .undoStore(txid)
        .delete(LogKeys.transaction(txid))
        .delete(LogKeys.storeUndo(txid))
        .progress(progress.withLastTxid(txid - 1))
        .write();
  }

  /** The oldest transaction that {@code keep.undo} still covers. */
  public Optional<Transaction> oldestWithUndo() {
    return firstUnder(LogKeys.STORE_UNDO);
  }

  /**
   * Deletes the undo records of finished transactions, oldest first, up to the first that has not
   * {@code expired}. A rewind can then no longer retract those transactions.
   */
  public void dropUndo(Predicate<Transaction> expired) {
    LogBatch change = new LogBatch(this);
    storage.scan(
        LogKeys.STORE_UNDO,
        (key, value) -> {
          long txid = LogKeys.txidAfter(LogKeys.STORE_UNDO, key);
          boolean goes = txid < progress.oldestUnfinished() && expired.test(get(txid));
          if (goes) {
            change.delete(key);
          }
          return goes;
        });
    change.writeUnsynced();
  }

  /** Counts another attempt before it starts, so that no attempt number is used twice. */
  public Transaction startAttempt(long txid) {
    Transaction retried = get(txid).withAnotherAttempt();
    verify(retried.status() == Status.PLANNED, "a prepared transaction is attempted again");
    new LogBatch(this).put(retried).write();
    return retried;
  }

  /** Stores the decision. From here on, recovery only finishes the commit. */
  public Transaction prepare(Attempt attempt, JsonNode metadata, AttemptFindings reading)
      throws IOException {
    long txid = attempt.txid();
    Transaction planned = oldest(txid, Status.PLANNED);
    verify(planned.lastAttempt().equals(attempt), "an older attempt is prepared");
    verify(intent().isEmpty(), "a transaction is prepared before a repair is finished");
    LogBatch change = new LogBatch(this).putFindings(txid, reading);
    dedupeKeys().claim(change, txid, reading, Set.of());
    String key = reading.decision().columns();
    if (key != null && !reading.columns().equals(learnedColumns())) {
      change.put(LogKeys.COLUMNS, key).put(LogKeys.columns(key), reading.columns());
    }
    Transaction prepared = planned.preparedAs(metadata, reading.decision());
    change.put(prepared).write();
    return prepared;
  }

  /**
   * Records that every output has the transaction, in one write with the changes buffered in {@link
   * #tables}.
   */
  public Transaction commit(long txid, Instant at) {
    Transaction prepared = oldest(txid, Status.PREPARED);
    LogBatch change = tables.takeWaiting().progress(progress.afterCommit(prepared));
    Transaction committed =
        change
            .settle(prepared, output -> true, output -> false)
            .withError(null)
            .finishedAs(Status.COMMITTED, at);
    change.put(committed).write();
    return committed;
  }

  /**
   * Records which outputs, by name, already have the prepared transaction. The transaction stays
   * prepared.
   */
  public void commitInPart(long txid, Set<String> delivered) {
    LogBatch change = new LogBatch(this);
    change
        .put(change.settle(oldest(txid, Status.PREPARED), delivered::contains, output -> false))
        .write();
  }

  /**
   * Skips the oldest unfinished transaction. The {@code doubtful} outputs may have committed it.
   */
  public Transaction skip(long txid, Instant at, String reason, Set<String> doubtful) {
    return skip(txid, get(txid).metadata(), at, reason, doubtful);
  }

  /**
   * Skips the oldest unfinished transaction, and stores the metadata from which the next
   * transaction is to be planned.
   */
  public Transaction skip(
      long txid, JsonNode metadata, Instant at, String reason, Set<String> doubtful) {
    verify(txid == progress.oldestUnfinished(), "a transaction is skipped out of order");
    Transaction unfinished = get(txid);
    LogBatch change = new LogBatch(this).progress(progress.afterSkip());
    if (unfinished.prepared() != null) {
      unfinished = change.settle(unfinished, output -> false, doubtful::contains);
    }
    Transaction skipped =
        unfinished.withMetadata(metadata).withError(reason).finishedAs(Status.SKIPPED, at);
    change.put(skipped).write();
    return skipped;
  }

  /** Replaces the prepared transaction's staged files with new files from the same input. */
  public Transaction restage(long txid, Prepared decision) {
    Transaction prepared = oldest(txid, Status.PREPARED);
    verify(
        prepared
            .requirePrepared()
            .input()
            .alsoJoining(decision.input().lookups())
            .equals(decision.input()),
        "frozen input is changed");
    Transaction restaged = prepared.preparedAs(prepared.metadata(), decision);
    new LogBatch(this).put(restaged).useLookups(txid, decision.input()).write();
    return restaged;
  }

  /**
   * Stores why a run stopped. If the oldest unfinished transaction caused the failure, {@code
   * errorOfOldest} is stored with that transaction.
   */
  public void recordFailure(RunFailure failure, @Nullable String errorOfOldest) {
    LogBatch change = new LogBatch(this).put(LogKeys.FAILURE, failure);
    if (errorOfOldest != null) {
      change.put(get(progress.oldestUnfinished()).withError(errorOfOldest));
    }
    change.write();
  }

  /** Erases the last failure, if there is one. */
  public void clearFailure() {
    if (storage.get(LogKeys.FAILURE) != null) {
      new LogBatch(this).delete(LogKeys.FAILURE).write();
    }
  }

  @Override
  public void close() {
    storage.close();
  }

  void write(Storage.Batch batch, boolean sync) {
    verify(!inDoubt, "the log is written to after a write failed");
    inDoubt = true;
    batch.write(sync);
    inDoubt = false;
  }

  /**
   * Returns the transaction whose txid follows {@code prefix} in the first key with that prefix.
   */
  Optional<Transaction> firstUnder(String prefix) {
    List<Transaction> first = new ArrayList<>();
    storage.scan(prefix, (key, value) -> !first.add(get(LogKeys.txidAfter(prefix, key))));
    return first.stream().findFirst();
  }

  private Transaction oldest(long txid, Status expected) {
    verify(
        txid == progress.oldestUnfinished(),
        "transaction " + txid + " moves on before an older one");
    Transaction oldest = get(txid);
    verify(oldest.status() == expected, "transaction " + txid + " is not " + expected);
    return oldest;
  }
}
