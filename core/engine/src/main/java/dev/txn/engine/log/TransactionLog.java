package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.output.Mark;
import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.support.Json;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * The record of every transaction. Each change is one atomic, synced write, and is checked against
 * the legal moves:
 *
 * <pre>
 * (none) --plan--&gt; PLANNED --prepare--&gt; PREPARED --commit--&gt; COMMITTED
 *    ^--unplan------/  \-------skip-------&gt; SKIPPED &lt;--skip--/
 * </pre>
 *
 * Only the oldest unfinished transaction moves on from PLANNED, so at most one is PREPARED. One
 * thread uses a log.
 */
public final class TransactionLog extends LogContents implements AutoCloseable {

  private final CoordinatorStore store;
  private boolean inDoubt;

  /** Opens the log in a storage that was given {@link #firstEntries}. */
  public TransactionLog(Storage storage) {
    super(storage);
    this.store = new CoordinatorStore(storage);
  }

  /** What an empty log holds. */
  public static Map<String, byte @Nullable []> firstEntries(Identity identity) {
    return Map.of(
        Keys.IDENTITY,
        Json.bytes(identity),
        Keys.PROGRESS,
        Json.bytes(Progress.NONE),
        Keys.OUTPUTS,
        Json.bytes(List.of()));
  }

  /** Whether a write has failed, so that the disk may hold more than this object shows. */
  public boolean isInDoubt() {
    return inDoubt;
  }

  public CoordinatorStore store() {
    return store;
  }

  /** A log that starts as this one, and whose changes go nowhere. */
  public TransactionLog scratchCopy() {
    return new TransactionLog(new ScratchStorage(storage::get));
  }

  /** An empty log whose changes go nowhere. */
  public static TransactionLog scratch(Identity identity) {
    return new TransactionLog(new ScratchStorage(firstEntries(identity)::get));
  }

  /** Takes note of the pipeline file as it is today. It writes nothing if nothing has changed. */
  public void define(String pipelineFile, Definition definition, List<OutputState> outputs) {
    Setup today = new Setup(pipelineFile, definition.key());
    if (!setup().equals(Optional.of(today)) || !outputs().equals(outputs)) {
      new Change(this)
          .put(Keys.SETUP, today)
          .put(Keys.definition(today.definition()), definition)
          .put(Keys.OUTPUTS, outputs)
          .write();
    }
  }

  /**
   * Stores the next transaction, with its first attempt and the waiting writes to the store.
   *
   * @param revocable whether {@link #unplan} may follow
   */
  public Transaction plan(Instant time, JsonNode metadata, boolean revocable) {
    long txid = progress.lastTxid() + 1;
    Transaction planned =
        new Transaction(txid, Status.PLANNED, 1, time, metadata, null, null, null);
    Change change = new Change(this).put(planned).progress(progress.withLastTxid(txid));
    if (revocable) {
      change.put(Keys.storeUndo(txid), store.undoOfPending());
    }
    change.entries.putAll(store.take());
    change.write();
    return planned;
  }

  /** Makes the waiting writes to the store durable on their own. */
  public void saveStore() {
    Map<String, byte @Nullable []> waiting = store.take();
    if (!waiting.isEmpty()) {
      write(waiting, true);
    }
  }

  /** Erases the newest transaction, which found nothing, and takes back its writes to the store. */
  public void unplan(long txid) {
    oldest(txid, Status.PLANNED);
    verify(txid == progress.lastTxid(), "only the newest transaction can be unplanned");
    Change change = new Change(this).delete(Keys.transaction(txid)).delete(Keys.storeUndo(txid));
    read(Keys.storeUndo(txid), CoordinatorStore.Undo.class)
        .ifPresent(undo -> change.entries.putAll(undo.before()));
    change.progress(progress.withLastTxid(txid - 1)).write();
  }

  /** Counts another attempt before it starts, so that no number is used twice. */
  public Transaction startAttempt(long txid) {
    Transaction retried = get(txid).withAnotherAttempt();
    verify(retried.status() == Status.PLANNED, "a prepared transaction is attempted again");
    new Change(this).put(retried).write();
    return retried;
  }

  /**
   * Stores the decision. From here on, recovery only finishes the commit.
   *
   * @param rejects each {@link Reject} as JSON
   */
  public Transaction prepare(
      Attempt attempt,
      JsonNode metadata,
      Prepared decision,
      List<Column> columns,
      Iterator<String> rejects) {
    long txid = attempt.txid();
    Transaction planned = oldest(txid, Status.PLANNED);
    verify(planned.lastAttempt().equals(attempt), "an older attempt is prepared");
    Change change = Change.withRejects(this, txid, rejects, decision.input().rejected());
    String key = decision.columns();
    if (key != null && !columns.equals(learnedColumns())) {
      change.put(Keys.COLUMNS, key).put(Keys.columns(key), columns);
    }
    Transaction prepared = planned.preparedAs(metadata, decision);
    change.put(prepared).endRevocation(txid).write();
    return prepared;
  }

  /** Records that every output has the transaction. */
  public Transaction commit(long txid, Instant at) {
    Transaction prepared = oldest(txid, Status.PREPARED);
    Change change =
        new Change(this).progress(progress.afterCommit(prepared.requirePrepared().input()));
    Transaction committed =
        change
            .settle(prepared, output -> true, output -> false)
            .withError(null)
            .finishedAs(Status.COMMITTED, at);
    change.put(committed).write();
    return committed;
  }

  /** Records how far a commit came before it failed, by the names of the outputs. */
  public void commitInPart(long txid, Set<String> delivered) {
    Change change = new Change(this);
    change
        .put(change.settle(oldest(txid, Status.PREPARED), delivered::contains, output -> false))
        .write();
  }

  /** Gives up the oldest unfinished transaction. The {@code doubtful} outputs may have it. */
  public Transaction skip(long txid, Instant at, String reason, Set<String> doubtful) {
    return skip(txid, get(txid).metadata(), at, reason, doubtful);
  }

  /** The same, with the metadata that the next transaction is to be planned from. */
  public Transaction skip(
      long txid, JsonNode metadata, Instant at, String reason, Set<String> doubtful) {
    verify(txid == progress.oldestUnfinished(), "a transaction is skipped out of order");
    Transaction unfinished = get(txid);
    Change change = new Change(this).progress(progress.afterSkip()).endRevocation(txid);
    if (unfinished.prepared() != null) {
      unfinished = change.settle(unfinished, output -> false, doubtful::contains);
    }
    Transaction skipped =
        unfinished.withMetadata(metadata).withError(reason).finishedAs(Status.SKIPPED, at);
    change.put(skipped).write();
    return skipped;
  }

  /** Gives the prepared transaction other staged files, for the same input. */
  public Transaction restage(long txid, Prepared decision) {
    Transaction prepared = oldest(txid, Status.PREPARED);
    verify(prepared.requirePrepared().input().equals(decision.input()), "frozen input is changed");
    Transaction restaged = prepared.preparedAs(prepared.metadata(), decision);
    new Change(this).put(restaged).write();
    return restaged;
  }

  /**
   * Takes these as the outputs, and issues no txid up to {@code highestTxid} again.
   *
   * @param names today's name for each known output. The prepared transaction owes nothing to any
   *     other
   */
  public void adopt(List<OutputState> outputs, Map<String, String> names, long highestTxid) {
    if (names.entrySet().stream().anyMatch(name -> !name.getKey().equals(name.getValue()))) {
      renameInHistory(names);
    }
    Change change = new Change(this).put(Keys.OUTPUTS, outputs);
    awaitingCommit()
        .ifPresent(
            prepared ->
                change.put(
                    prepared.withOutputs(
                        prepared.requirePrepared().outputs().stream()
                            .filter(share -> names.containsKey(share.name()))
                            .map(share -> share.named(requireNonNull(names.get(share.name()))))
                            .toList())));
    if (highestTxid > progress.lastTxid()) {
      verify(progress.unfinished() == 0, "a gap is left above unfinished work");
      change
          .put(Keys.gap(highestTxid), progress.lastTxid())
          .progress(progress.goingOnAbove(highestTxid));
    }
    change.write();
  }

  /** Records that a replay has read a finished transaction's input anew, with another result. */
  public Transaction amend(
      long txid, Prepared decision, List<Column> columns, Iterator<String> rejects) {
    verify(txid < progress.oldestUnfinished(), "an unfinished transaction is amended");
    Transaction before = get(txid);
    Change change = Change.withRejects(this, txid, rejects, decision.input().rejected());
    Prepared old = before.prepared();
    LongStream.range(decision.input().rejected(), old == null ? 0 : old.input().rejected())
        .forEach(index -> change.delete(Keys.reject(txid, index)));
    if (before.status() == Status.COMMITTED) {
      change.progress(progress.recounted(before.requirePrepared().input(), decision.input()));
    }
    Optional.ofNullable(decision.columns())
        .ifPresent(key -> change.put(Keys.columns(key), columns));
    change.put(before.withDecision(decision)).write();
    return get(txid);
  }

  /** Announces a replay's delivery, so that its mark is explained if the process dies after it. */
  public void expectRedelivery(String output, Mark mark) {
    verify(awaitingCommit().isEmpty(), "a replay would overwrite the mark of a pending commit");
    new Change(this)
        .put(
            Keys.OUTPUTS,
            outputs().stream()
                .map(state -> state.name().equals(output) ? state.doubting(mark) : state)
                .toList())
        .write();
  }

  /** Records that a replay gave an output a finished transaction. */
  public void confirmRedelivery(long txid, StagedOutput staged, Mark mark) {
    verify(txid < progress.oldestUnfinished(), "an unfinished transaction is replayed");
    Transaction finished = get(txid);
    List<OutputRecord> outputs = new ArrayList<>(finished.requirePrepared().outputs());
    outputs.removeIf(output -> output.name().equals(staged.name()));
    outputs.add(new OutputRecord(staged, mark, false));
    Change change = new Change(this);
    change
        .put(change.settle(finished.withOutputs(outputs), staged.name()::equals, output -> false))
        .write();
  }

  /**
   * Keeps the reason why a run stopped, also with the oldest unfinished transaction if it is at
   * fault.
   */
  public void recordFailure(RunFailure failure, @Nullable String errorOfOldest) {
    Change change = new Change(this).put(Keys.FAILURE, failure);
    if (errorOfOldest != null) {
      change.put(get(progress.oldestUnfinished()).withError(errorOfOldest));
    }
    change.write();
  }

  /** Erases the last failure, if there is one. */
  public void clearFailure() {
    if (storage.get(Keys.FAILURE) != null) {
      new Change(this).delete(Keys.FAILURE).write();
    }
  }

  @Override
  public void close() {
    storage.close();
  }

  void write(Map<String, byte @Nullable []> entries, boolean sync) {
    verify(!inDoubt, "the log is written to after a write failed");
    inDoubt = true;
    storage.write(entries, sync);
    inDoubt = false;
  }

  /** The next synced write covers these. After a crash before it, doing them again is harmless. */
  private void renameInHistory(Map<String, String> names) {
    for (long txid = 1; txid < progress.oldestUnfinished(); txid++) {
      find(txid)
          .filter(finished -> finished.prepared() != null)
          .ifPresent(
              finished ->
                  write(
                      new Change(this)
                          .put(
                              finished.withOutputs(
                                  finished.requirePrepared().outputs().stream()
                                      .map(
                                          share ->
                                              share.named(
                                                  names.getOrDefault(share.name(), share.name())))
                                      .toList()))
                          .entries,
                      false));
    }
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
