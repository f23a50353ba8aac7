package dev.txn.plugins.jdbc.source;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/**
 * Reads the resync of one table or query that has a cursor: its new rows and all its rows, in one
 * snapshot.
 *
 * <p>The new rows are planned here, inside the snapshot, and not by the coordinator. Otherwise a
 * row that came in between would be in the resync and in a later transaction too, and a sum would
 * count it twice. The metadata is fixed by then, so the store holds that plan for a replay.
 */
record TableResync(
    JdbcCoordinatorFactory.Settings settings, SourceQuery query, Collector collector, Clock clock) {
  /**
   * Returns the number of new rows. {@code planned} has rows only if a comparison meets an
   * unfinished transaction.
   */
  long emit(long txid, TableRows planned) {
    AtomicLong allRows = new AtomicLong();
    long newRows =
        query
            .database()
            .inSnapshot(
                () -> {
                  TableRows unplanned =
                      storedPlan(collector, txid).orElseGet(() -> planNewRows(txid));
                  collector.store().put(keyOf(txid), unplanned);
                  long rows =
                      planned.ranges().isEmpty()
                          ? 0
                          : new PlannedRowReader(query, planned).emit(true, collector);
                  rows += new PlannedRowReader(query, unplanned).emit(true, collector);
                  collector.stream(
                      new StreamBatch("", StreamBatch.Kind.RESYNC, List.of(), List.of()),
                      body -> allRows.set(new PlannedRowReader(query).emit(true, body)));
                  return rows;
                });
    // In PostgreSQL, a table that ALTER TABLE has rewritten looks empty to an older snapshot.
    if (allRows.get() == 0 && !query.highestPosition().isEmpty()) {
      throw new TxnException(
          ErrorCode.SOURCE_BUSY, query.name() + " was rewritten or filled while txn read it");
    }
    return newRows;
  }

  /** The new rows of a resync that has been prepared. */
  static Optional<TableRows> storedPlan(Collector collector, long txid) {
    return collector.store().get(keyOf(txid), TableRows.class);
  }

  /** Plans every row that no transaction has, as one range with a list of its rows. */
  private TableRows planNewRows(long txid) {
    PlannedRows plannedRows = new PlannedRows(collector.store());
    CursorScan scan =
        query.highestPosition().stream()
            .findFirst()
            .map(top -> new CursorScan(query, plannedRows, top.get(0), settings.rowsPerBatch()))
            .orElse(null);
    CursorScan.Row first = scan == null ? null : scan.peek();
    if (scan == null || first == null) {
      return TableRows.NONE;
    }
    LongStream.Builder identities = LongStream.builder();
    CursorScan.Row last = first;
    long rows = 0;
    for (CursorScan.Row row = first; row != null; row = scan.peek()) {
      if (++rows > JdbcCoordinatorFactory.LARGEST_BATCH) {
        throw new TxnException(
            ErrorCode.LIMIT_EXCEEDED,
            query.name() + " has more new rows than one transaction can take",
            "copy them first, with txn run");
      }
      scan.take();
      identities.add(row.identity());
      last = row;
    }
    List<String> end = last.position();
    ReusedIds.of(query, settings.table(), collector.store())
        .ifPresent(ids -> ids.storeHighestRow(end));
    String listed = NumberSet.of(identities.build()).toString();
    plannedRows.add(
        new PlannedRows.Batch(txid, first.ordinal(), last.ordinal(), end, clock.instant()), listed);
    return new TableRows(
        rows, List.of(new TableRows.Range(first.position(), end)), listed, false, true);
  }

  private static String keyOf(long txid) {
    return "resync/" + txid;
  }
}
