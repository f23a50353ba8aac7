package dev.txn.plugins.jdbc.tables;

import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.RowHasher;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table that has no cursor as a complete batch, unless its fingerprint shows that it is
 * unchanged.
 */
final class WholeTableCopy extends TableCopy {
  /**
   * Up to this size, reading a table once more is cheaper than handing it to the engine in vain.
   */
  private static final long MAX_ROWS_READ_TWICE = 100_000;

  WholeTableCopy(SourceTable table, Shared shared, @Nullable TableProgress stored) {
    super(table, shared, stored);
  }

  @Override
  long costOfCatchingUp() {
    return stored == null || stored.whole() == null ? 0 : stored.whole().rows();
  }

  @Override
  Optional<TablesRead.Part> run(SourceSnapshot snapshot) throws SQLException, IOException {
    if (!catchesUp) {
      return stored == null ? Optional.of(announce(snapshot)) : Optional.empty();
    }
    Optional<SourceSnapshot.Fingerprint> ofServer =
        snapshot.fingerprint(table.entry(), TableQuery.ALL_ROWS);
    if (shared
            .collector()
            .ignoresRepeatOf(batchOf(storedQuery(snapshot), StreamBatch.Kind.COMPLETE))
        && isUnchanged(storedQuery(snapshot), ofServer)) {
      return Optional.empty();
    }
    TableQuery query = storedQuery(snapshot).fittedTo(TableQuery.ALL_ROWS, stored == null);
    RowSum sum = new RowSum();
    emit(
        shared.collector(),
        query,
        StreamBatch.Kind.COMPLETE,
        writer -> writeAll(query.scan(""), ofServer.isPresent() ? writer : writer.andThen(sum)));
    if (stored != null && stored.position() != null) {
      shared.versions().retire(stored.position().window());
    }
    save(TableProgress.of(query, null, ofServer.orElseGet(sum::toFingerprint)));
    return Optional.of(
        new TablesRead.Part(StreamBatch.Kind.COMPLETE, null, null, null, query.types()));
  }

  private TablesRead.Part announce(SourceSnapshot snapshot) throws SQLException, IOException {
    TableQuery query = storedQuery(snapshot).fittedTo(TableQuery.ALL_ROWS, true);
    emit(shared.collector(), query, StreamBatch.Kind.NEW, writer -> {});
    save(TableProgress.of(query, null, null));
    return new TablesRead.Part(null, null, null, null, query.types());
  }

  private boolean isUnchanged(TableQuery query, Optional<SourceSnapshot.Fingerprint> ofServer)
      throws SQLException {
    SourceSnapshot.Fingerprint before =
        stored != null && stored.isSameTable(table.entry()) && stored.hasShapeOf(table)
            ? stored.whole()
            : null;
    if (before == null || ofServer.isPresent() || before.rows() > MAX_ROWS_READ_TWICE) {
      return before != null && ofServer.equals(Optional.of(before));
    }
    RowSum sum = new RowSum();
    writeAll(query.scan("limit " + (before.rows() + 1)), sum);
    return sum.toFingerprint().equals(before);
  }

  /** Makes a fingerprint from the rows themselves, in any order. */
  private final class RowSum implements Consumer<RowScan> {
    private final RowHasher hasher = RowHasher.of(table, List.of(), table.columnNames());
    private long rows;
    private long sum;

    @Override
    public void accept(RowScan row) {
      rows++;
      sum += hasher.hash(row);
    }

    SourceSnapshot.Fingerprint toFingerprint() {
      return new SourceSnapshot.Fingerprint(
          rows, sum + (shared.options().zeroDatesAsNull() ? "/null" : ""));
    }
  }
}
