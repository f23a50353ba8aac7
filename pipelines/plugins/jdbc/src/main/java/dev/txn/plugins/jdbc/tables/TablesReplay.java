package dev.txn.plugins.jdbc.tables;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.snapshot.SourceColumn;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.RowOrder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * Reads again what a transaction read, by its metadata alone. An unchanged table gives the same
 * rows in the same order.
 */
record TablesReplay(TablesOptions options, Collector collector) {
  List<SnapshotReaders.Job> jobsFor(TablesRead metadata, List<SourceTable> tables) {
    Map<String, SourceTable> byStream =
        tables.stream().collect(Collectors.toMap(SourceTable::stream, table -> table));
    List<SnapshotReaders.Job> jobs = new ArrayList<>();
    metadata
        .tables()
        .forEach(
            (stream, part) -> {
              SourceTable table = byStream.get(stream);
              if (table == null) {
                throw new TxnException(
                    ErrorCode.SOURCE_GONE,
                    "the table of the stream \""
                        + stream
                        + "\" is gone, or \"tables\" no longer names it",
                    "put it back, or leave this transaction as it is");
              }
              jobs.add(
                  new SnapshotReaders.Job(
                      table.entry(),
                      snapshot ->
                          replay(
                              new TableQuery(
                                  snapshot,
                                  table,
                                  requireNonNullElse(part.types(), Map.of()),
                                  options.zeroDatesAsNull()),
                              part)));
            });
    return jobs;
  }

  private void replay(TableQuery query, TablesRead.Part part) throws IOException {
    if (part.all() != StreamBatch.Kind.COMPLETE) {
      TableCopy.emit(
          collector,
          query,
          StreamBatch.Kind.NEW,
          writer -> {
            if (part.changes() != null) {
              part.changes().replay(query, cursorOf(query.table(), part), writer);
            }
            if (part.piece() != null) {
              TableCopy.writeAll(
                  RowOrder.of(query, cursorOf(query.table(), part))
                      .scan(part.piece().from(), part.piece().before(), TableQuery.ALL_ROWS),
                  writer);
            }
          });
    }
    if (part.all() != null) {
      TableCopy.emit(
          collector,
          query,
          part.all(),
          writer ->
              TableCopy.writeAll(
                  part.all() == StreamBatch.Kind.RESYNC
                      ? RowOrder.of(query, cursorOf(query.table(), part)).scanAll()
                      : query.scan(""),
                  writer));
    }
  }

  private static SourceColumn cursorOf(SourceTable table, TablesRead.Part part) {
    return table
        .column(requireNonNull(part.cursor()))
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.SOURCE_CHANGED,
                    table.entry()
                        + " no longer has the column \""
                        + part.cursor()
                        + "\", by which the transaction read it",
                    "txn resync brings keyed outputs up to date"));
  }
}
