package dev.txn.plugins.jdbc.tables;

import dev.txn.api.PluginContext;
import dev.txn.api.rows.DataType;
import dev.txn.api.source.Collector;
import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.VersionStore;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads what one transaction takes from one table. It is planned on one thread, and may run on
 * another.
 */
abstract class TableCopy {
  final SourceTable table;
  final Shared shared;
  final @Nullable TableProgress stored;

  /** Whether the table is brought up to the snapshot. During the first load, most tables wait. */
  boolean catchesUp = true;

  /** What the copies of one attempt share. */
  record Shared(
      TablesOptions options,
      PluginContext context,
      Collector collector,
      VersionStore versions,
      Instant startedAt,
      Clock clock) {}

  /** Hands rows to a writer. */
  interface Rows {
    void writeTo(Consumer<RowScan> writer) throws SQLException;
  }

  TableCopy(SourceTable table, Shared shared, @Nullable TableProgress stored) {
    this.table = table;
    this.shared = shared;
    this.stored = stored;
  }

  /**
   * Emits the table's batches and stores its progress. Returns what it has read, if it gave a
   * batch.
   */
  abstract Optional<TablesRead.Part> run(SourceSnapshot snapshot) throws SQLException, IOException;

  /** About how many rows it costs to catch up. */
  abstract long costOfCatchingUp();

  /** Returns the query with the types that the table had last time. */
  final TableQuery storedQuery(SourceSnapshot snapshot) {
    return new TableQuery(
        snapshot,
        table,
        stored == null ? Map.of() : stored.types(),
        shared.options().zeroDatesAsNull());
  }

  final boolean isResync() {
    return shared.collector().isResync(table.stream());
  }

  final void save(TableProgress progress) {
    if (!progress.equals(stored)) {
      shared.collector().store().put(TableProgress.keyOf(table.stream()), progress);
    }
  }

  static StreamBatch batchOf(TableQuery query, StreamBatch.Kind kind) {
    SourceTable table = query.table();
    // Reading a value of another type may make it NULL or equal to another, as with a zero date.
    boolean hasUniqueKeys =
        !table.key().isEmpty()
            && table.key().stream()
                .allMatch(
                    name ->
                        !table.column(name).orElseThrow().isNullable()
                            && query.fields().stream()
                                .anyMatch(
                                    field ->
                                        field.name().equals(name)
                                            && (field.type().dataType().category()
                                                    == DataType.Category.INTEGER
                                                || field.type().dataType() == DataType.UUID)));
    return new StreamBatch(table.stream(), kind, table.key(), query.fields(), false, hasUniqueKeys);
  }

  static void emit(Collector collector, TableQuery query, StreamBatch.Kind kind, Rows rows)
      throws IOException {
    collector.stream(
        batchOf(query, kind),
        body -> {
          try {
            rows.writeTo(query.writerTo(body));
          } catch (SQLException e) {
            throw query.snapshot().translate(e);
          }
        });
  }

  static void writeAll(RowScan scan, Consumer<RowScan> writer) throws SQLException {
    try (scan) {
      while (scan.next()) {
        writer.accept(scan);
      }
    }
  }
}
