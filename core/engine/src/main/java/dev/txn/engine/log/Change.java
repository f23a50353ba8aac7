package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.engine.support.Folders;
import dev.txn.engine.support.Json;
import java.io.BufferedReader;
import java.io.IOException;
import java.nio.file.Files;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The entries of one atomic write to the log. */
final class Change {
  private final TransactionLog log;
  private final Storage.Batch batch;
  private Progress next;
  private boolean isEmpty = true;
  private long moreKept;

  Change(TransactionLog log) {
    this.log = log;
    this.batch = log.storage.newBatch();
    this.next = log.progress();
  }

  Change put(String key, Object value) {
    return putBytes(key, Json.bytes(value));
  }

  Change put(Transaction transaction) {
    String index = Keys.OUTDATED + Keys.sortable(transaction.txid());
    if (transaction.status() != Status.RETRACTED
        && transaction.shares().stream().anyMatch(OutputRecord::holdsOutdatedRows)) {
      put(index, true);
    } else if (transaction.prepared() != null && log.storage.get(index) != null) {
      delete(index);
    }
    return put(Keys.transaction(transaction.txid()), transaction);
  }

  Change putBytes(String key, byte @Nullable [] value) {
    batch.put(key, value);
    isEmpty = false;
    return this;
  }

  Change delete(String key) {
    return putBytes(key, null);
  }

  Change deleteAll(String prefix) {
    log.storage.scan(
        prefix,
        (key, value) -> {
          delete(key);
          return true;
        });
    return this;
  }

  /**
   * Puts the coordinator's store back, from the plan of the next transaction to the plan of this
   * one.
   */
  Change undoStore(long txid) {
    log.read(Keys.storeUndo(txid), CoordinatorStore.Undo.class)
        .ifPresent(undo -> undo.before().forEach(this::putBytes));
    return this;
  }

  /** The progress as this change leaves it so far. */
  Progress progress() {
    return next;
  }

  Change progress(Progress changed) {
    next = changed;
    return put(Keys.PROGRESS, changed);
  }

  Change output(String name, UnaryOperator<OutputState> changed) {
    return put(
        Keys.OUTPUTS,
        log.outputs().stream()
            .map(state -> state.name().equals(name) ? changed.apply(state) : state)
            .toList());
  }

  /** Moves the outputs' marks on, and returns the transaction with its deliveries noted. */
  Transaction settle(
      Transaction transaction, Predicate<String> landed, Predicate<String> doubtful) {
    Prepared prepared = transaction.requirePrepared();
    put(
        Keys.OUTPUTS,
        log.outputs().stream()
            .map(
                state ->
                    state.after(prepared, landed.test(state.name()), doubtful.test(state.name())))
            .toList());
    return transaction.withOutputs(
        prepared.outputs().stream()
            .map(share -> landed.test(share.name()) ? share.landed() : share)
            .toList());
  }

  /** Sets the size of a transaction's kept input, at most once in a change; null for none. */
  void countKept(long txid, @Nullable Long bytes) {
    moreKept += requireNonNullElse(bytes, 0L) - log.read(Keys.kept(txid), Long.class).orElse(0L);
    putBytes(Keys.kept(txid), bytes == null ? null : Json.bytes(bytes));
    put(Keys.KEPT_BYTES, log.read(Keys.KEPT_BYTES, Long.class).orElse(0L) + moreKept);
  }

  /**
   * Adds the rejects of a reading, the size of the input that it keeps, and its use of lookup
   * files.
   */
  Change putFindings(long txid, Reading reading) throws IOException {
    if (Files.isDirectory(KeptInput.inAttempt(reading.folder()))) {
      countKept(txid, Folders.size(KeptInput.inAttempt(reading.folder())));
    }
    BatchInput input = reading.decision().input();
    long count = 0;
    if (input.rejected() > 0) {
      try (BufferedReader rejects = Files.newBufferedReader(Reading.rejectsIn(reading.folder()))) {
        for (String reject = rejects.readLine(); reject != null; reject = rejects.readLine()) {
          putBytes(Keys.reject(txid, count++), reject.getBytes(UTF_8));
        }
      }
    }
    verify(count == input.rejected(), "rejects were lost on the way to the log");
    return useLookups(txid, input);
  }

  /** Notes that the transaction needs the lookup files that it joined. */
  Change useLookups(long txid, BatchInput input) {
    input
        .lookups()
        .forEach(
            lookup ->
                put(
                    Keys.lookupUse(lookup.digest()),
                    Math.max(txid, log.lastUseOfLookup(lookup.digest()))));
    return this;
  }

  void write() {
    log.write(batch, true);
    log.progress = next;
  }

  /** For tidying, which a crash only postpones. */
  void writeUnsynced() {
    if (!isEmpty) {
      log.write(batch, false);
    }
  }
}
