package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.txn.engine.support.Json;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The entries of one atomic, synced write to the log. */
final class Change {
  /** Rejects past this size are written ahead of their transaction, to keep memory bounded. */
  private static final int REJECT_BYTES_PER_WRITE = 4 << 20;

  private final TransactionLog log;
  final Map<String, byte @Nullable []> entries = new HashMap<>();
  private Progress next;

  Change(TransactionLog log) {
    this.log = log;
    this.next = log.progress();
  }

  Change put(String key, Object value) {
    entries.put(key, Json.bytes(value));
    return this;
  }

  Change put(Transaction transaction) {
    return put(Keys.transaction(transaction.txid()), transaction);
  }

  Change delete(String key) {
    entries.put(key, null);
    return this;
  }

  Change endRevocation(long txid) {
    return log.storage.get(Keys.storeUndo(txid)) == null ? this : delete(Keys.storeUndo(txid));
  }

  Change progress(Progress changed) {
    next = changed;
    return put(Keys.PROGRESS, changed);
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
            .map(
                share ->
                    landed.test(share.name())
                        ? new OutputRecord(share.staged(), share.mark(), true)
                        : share)
            .toList());
  }

  void write() {
    log.write(entries, true);
    log.progress = next;
  }

  /**
   * A change that holds the last of the rejects. Any before them are written, and its sync covers
   * them too.
   */
  static Change withRejects(
      TransactionLog log, long txid, Iterator<String> rejects, long expected) {
    Change change = new Change(log);
    long count = 0;
    long bytes = 0;
    while (rejects.hasNext()) {
      byte[] reject = rejects.next().getBytes(UTF_8);
      change.entries.put(Keys.reject(txid, count++), reject);
      bytes += reject.length;
      if (bytes > REJECT_BYTES_PER_WRITE) {
        log.write(change.entries, false);
        change = new Change(log);
        bytes = 0;
      }
    }
    verify(count == expected, "rejects were lost on the way to the log");
    return change;
  }
}
