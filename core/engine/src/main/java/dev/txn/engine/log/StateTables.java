package dev.txn.engine.log;

import dev.txn.engine.model.StateTable;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stores the tables of {@code state} outputs. Writes are buffered, and invisible to reads, until
 * the log adds them to one of its own atomic writes.
 */
public final class StateTables {
  private final TransactionLog log;
  private @Nullable LogBatch waiting;

  StateTables(TransactionLog log) {
    this.log = log;
  }

  /** Returns the output's table, which exists once the output has had a row. */
  public Optional<StateTable> find(String output) {
    return log.read(LogKeys.TABLES + output, StateTable.class);
  }

  /** Returns the row for each key, or null where there is none. */
  public List<byte @Nullable []> get(StateTable table, List<String> keys) {
    return log.storage.getAll(keys.stream().map(LogKeys.rowsOf(table)::concat).toList());
  }

  public void forEachRow(StateTable table, Consumer<byte[]> action) {
    log.storage.scan(
        LogKeys.rowsOf(table),
        (key, row) -> {
          action.accept(row);
          return true;
        });
  }

  /** Counts by scanning the whole table, which also makes RocksDB verify every block of it. */
  public long countRows(StateTable table) {
    AtomicLong rows = new AtomicLong();
    forEachRow(table, row -> rows.incrementAndGet());
    return rows.get();
  }

  /** Sets a row, or deletes it if {@code row} is null. */
  public void put(StateTable table, String key, byte @Nullable [] row) {
    waiting().putBytes(LogKeys.rowsOf(table) + key, row);
  }

  public void describe(String output, StateTable table) {
    waiting().put(LogKeys.TABLES + output, table);
  }

  public void clear(String output) {
    drop(waiting(), output);
  }

  /** Discards the buffered writes. */
  public void abandon() {
    waiting = null;
  }

  LogBatch takeWaiting() {
    LogBatch taken = waiting();
    waiting = null;
    return taken;
  }

  /**
   * Renames the tables after their outputs' new names, and drops the tables of the {@code emptied}
   * outputs.
   */
  void adopt(LogBatch change, Map<String, String> names, Set<String> emptied) {
    emptied.forEach(output -> drop(change, output));
    names.forEach(
        (old, name) ->
            find(old)
                .filter(table -> !emptied.contains(old))
                .ifPresent(
                    table ->
                        change.delete(LogKeys.TABLES + old).put(LogKeys.TABLES + name, table)));
  }

  private void drop(LogBatch change, String output) {
    find(output)
        .ifPresent(
            table -> change.deleteAll(LogKeys.rowsOf(table)).delete(LogKeys.TABLES + output));
  }

  private LogBatch waiting() {
    if (waiting == null) {
      waiting = new LogBatch(log);
    }
    return waiting;
  }
}
