package dev.txn.engine.log;

import dev.txn.api.rows.Column;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.support.json.Json;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Tells attempts what the log has of the streams. Worker threads may call it: a pipeline that needs
 * it has one transaction under way at a time.
 */
public final class StreamHistory {
  private final TransactionLog log;

  public StreamHistory(TransactionLog log) {
    this.log = log;
  }

  /** The history of a pipeline that has not run. */
  public static StreamHistory none() {
    return new StreamHistory(
        TransactionLog.scratch(new StateIdentity(new UUID(0, 0), "", "", Instant.EPOCH)));
  }

  public Optional<StreamState> find(String stream) {
    return log.stream(stream);
  }

  /** The streams that transactions have had, and those that the coordinator last named. */
  public Set<String> names() {
    Set<String> names = new TreeSet<>(reported());
    log.storage.scan(
        LogKeys.STREAMS,
        (key, value) -> {
          names.add(key.substring(LogKeys.STREAMS.length()));
          return true;
        });
    return names;
  }

  /** Remembers the streams that the coordinator has found, with its next writes to the store. */
  public void report(Set<String> names) {
    List<String> sorted = names.stream().sorted().toList();
    if (!sorted.equals(reported())) {
      log.store().addPendingWrites(Map.of(LogKeys.REPORTED_STREAMS, () -> Json.bytes(sorted)));
    }
  }

  public List<Column> columns(@Nullable String key) {
    return log.columns(key);
  }

  /** The input that a transaction was prepared with; empty if it has not been prepared. */
  public Optional<BatchInput> inputOf(long txid) {
    return log.find(txid).map(Transaction::prepared).map(Prepared::input);
  }

  /**
   * The transaction that last changed the stream, if it had all the stream's rows and its outputs
   * are known to hold just those.
   */
  public Optional<Transaction> lastCompleteBatch(String stream) {
    return lastChangeOf(stream)
        .filter(
            last ->
                last.status() == Status.COMMITTED
                    && isWholeIn(last, stream)
                    && log.halfChangedFrom().isEmpty()
                    && last.txid() > log.read(LogKeys.ADOPTED_UP_TO, Long.class).orElse(0L)
                    && last.outputShares().stream()
                        .allMatch(share -> share.delivered() && !share.outdated()));
  }

  /** Whether the stream's last input was a complete export that ended in a line end. */
  public boolean lastExportEndsLine(String stream) {
    return lastChangeOf(stream)
        .flatMap(last -> last.requirePrepared().input().stream(stream, false))
        .filter(input -> input.isWhole() && input.endsLine())
        .isPresent();
  }

  /**
   * Whether a transaction from {@code first} to just before {@code end} has had all the rows of all
   * these streams.
   */
  public boolean wereWholeTogether(Set<String> streams, long first, long end) {
    return log.transactionsFrom(first)
        .takeWhile(each -> each.txid() < end)
        .anyMatch(
            each ->
                each.status() == Status.COMMITTED
                    && streams.stream().allMatch(stream -> isWholeIn(each, stream)));
  }

  public Definition definition(String key) {
    return log.definition(key);
  }

  /**
   * A view of the coordinator's store that buffers an emitter's writes, the large ones in a file if
   * one is given.
   */
  public CoordinatorStore newStore(@Nullable Path spillFile) {
    return new CoordinatorStore(log.storage, spillFile);
  }

  /**
   * The writes that an attempt has made to {@link #newStore}. Whether the copy is incomplete is
   * stored with them, so that a rewind undoes it too.
   */
  public Map<String, CoordinatorStore.PendingValue> writesOf(
      CoordinatorStore store, boolean isIncomplete) {
    Map<String, CoordinatorStore.PendingValue> writes = store.pendingWrites();
    if (isIncomplete != log.isCopyIncomplete()) {
      writes.put(LogKeys.INCOMPLETE, () -> isIncomplete ? Json.bytes(true) : null);
    }
    return writes;
  }

  private List<String> reported() {
    return log.read(LogKeys.REPORTED_STREAMS, String[].class).map(List::of).orElse(List.of());
  }

  private Optional<Transaction> lastChangeOf(String stream) {
    return find(stream).flatMap(state -> log.find(state.lastTxid()));
  }

  private static boolean isWholeIn(Transaction transaction, String stream) {
    return transaction.requirePrepared().input().stream(stream, false)
        .filter(StreamInput::isWhole)
        .isPresent();
  }
}
