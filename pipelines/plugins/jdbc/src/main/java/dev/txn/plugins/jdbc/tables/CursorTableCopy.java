package dev.txn.plugins.jdbc.tables;

import static java.util.Objects.requireNonNull;

import dev.txn.api.source.StreamBatch;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceColumn;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.CursorColumn;
import dev.txn.plugins.jdbc.window.CursorWindow;
import dev.txn.plugins.jdbc.window.RowHasher;
import dev.txn.plugins.jdbc.window.RowOrder;
import dev.txn.plugins.jdbc.window.WindowFloor;
import dev.txn.plugins.jdbc.window.WindowScan;
import java.io.IOException;
import java.sql.SQLException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads the new rows of a table that has a cursor, and adds a resync if the table was changed as a
 * whole.
 */
final class CursorTableCopy extends TableCopy {
  private static final int MAX_CHUNK_ROWS = 100_000;
  private final SourceColumn column;
  private final WindowFloor.Timing timing;
  private CursorWindow window;

  /** As in {@link WindowScan.Plan}. */
  private @Nullable List<String> pieceEnd;

  CursorTableCopy(
      SourceTable table,
      Shared shared,
      @Nullable TableProgress stored,
      SourceColumn column,
      WindowFloor.Timing timing) {
    super(table, shared, stored);
    this.column = column;
    this.timing = timing;
    this.window =
        stored == null || stored.position() == null
            ? CursorWindow.EMPTY
            : stored.position().window();
  }

  @Override
  long costOfCatchingUp() {
    return window.countRows();
  }

  boolean hasPiece() {
    return pieceEnd != null;
  }

  /** Whether the first load of this table is over once this transaction has committed. */
  boolean endsLoaded() {
    return window.coversTable() || (pieceEnd != null && pieceEnd.isEmpty());
  }

  /**
   * Plans the next piece of the first load, and returns how many of {@code budget} rows it takes.
   */
  long planPiece(SourceSnapshot snapshot, long budget) throws SQLException {
    RowOrder order = RowOrder.of(storedQuery(snapshot), column);
    requireValidPositions(order);
    if (window.coversTable()) {
      return 0;
    }
    String rest = order.range(window.loadedBefore(), List.of());
    if (budget > 0 && order.isIndexed() && !followsCompleteBatch()) {
      order.requireNoNullKey();
      pieceEnd = order.positionAfter(window.loadedBefore(), budget);
      return pieceEnd.isEmpty() ? snapshot.count(table.entry(), rest, budget) : budget;
    }
    long rows = snapshot.count(table.entry(), rest, Math.max(1, budget));
    pieceEnd = budget > 0 || rows == 0 || followsCompleteBatch() ? List.of() : null;
    return Math.min(rows, budget);
  }

  @Override
  Optional<TablesRead.Part> run(SourceSnapshot snapshot) throws SQLException, IOException {
    if (stored != null && !catchesUp && pieceEnd == null) {
      return Optional.empty();
    }
    TableQuery query = fittedToRowsToRead(storedQuery(snapshot));
    boolean hasNewFields = hasNewFields(query);
    boolean hasDelivered = !window.chunks().isEmpty();
    CursorColumn cursor = new CursorColumn(query, column, window.form());
    WindowFloor floor = new WindowFloor(cursor, timing, window);
    WindowFloor.Retreat retreat = hasDelivered ? followRetreat(floor) : WindowFloor.Retreat.NONE;
    if (window.chunks().isEmpty() && pieceEnd != null) {
      floor = new WindowFloor(cursor, timing, window);
      floor.start();
    }
    boolean needsRehash =
        hasDelivered && (hasNewFields || isRecreated() || retreat != WindowFloor.Retreat.NONE);
    boolean onlyEmptied = retreat == WindowFloor.Retreat.EMPTIED && !hasNewFields && !isRecreated();
    RowOrder order = RowOrder.of(query, column);
    if (window.hasPositions()) {
      order.requireNoNullKey();
    }
    WindowScan.Plan plan =
        new WindowScan.Plan(
            catchesUp || needsRehash,
            pieceEnd,
            Math.min(MAX_CHUNK_ROWS, shared.options().batchRows()),
            needsRehash ? storedHasher() : null);
    try (WindowScan scan = new WindowScan(order, cursor, floor, shared.versions(), window, plan)) {
      return emit(order, scan, hasNewFields, isResync() || (needsRehash && !onlyEmptied));
    }
  }

  private boolean hasNewFields(TableQuery query) {
    return stored == null || !stored.hasShapeOf(table) || !query.types().equals(stored.types());
  }

  private boolean isRecreated() {
    return stored != null && !stored.isSameTable(table.entry());
  }

  /**
   * Checks whether the cursor has gone back. If it has started again in a new table, so does the
   * load.
   */
  private WindowFloor.Retreat followRetreat(WindowFloor floor) throws SQLException {
    boolean isNumber = window.form() == CursorColumn.Form.NUMBER;
    WindowFloor.Retreat retreat =
        isRecreated() || (catchesUp && isNumber) ? floor.followRetreat() : WindowFloor.Retreat.NONE;
    String consequence =
        ". Keyed outputs get all its rows again. The others miss any new row whose \""
            + column.name()
            + "\" is below those that were read";
    if (retreat == WindowFloor.Retreat.BELOW_FLOOR && isRecreated() && isNumber) {
      warn(
          "was created anew or truncated, and its cursor has started again, so all its rows are"
              + " read as new");
      shared.versions().retire(window);
      window = CursorWindow.EMPTY;
      pieceEnd = List.of();
    } else if (isRecreated() && requireNonNull(stored).hasShapeOf(table)) {
      warn("was created anew, truncated or rewritten" + consequence);
    } else if (retreat == WindowFloor.Retreat.BELOW_FLOOR) {
      warn("has lost the rows with its highest cursors, or has started again" + consequence);
    }
    return retreat;
  }

  private Optional<TablesRead.Part> emit(
      RowOrder order, WindowScan scan, boolean hasNewFields, boolean needsResync)
      throws SQLException, IOException {
    TableQuery query = order.query();
    RowScan first = scan.next();
    boolean givesBatch = first != null || hasNewFields || needsResync || followsCompleteBatch();
    if (givesBatch) {
      emit(
          shared.collector(),
          query,
          followsCompleteBatch() ? StreamBatch.Kind.COMPLETE : StreamBatch.Kind.NEW,
          writer -> {
            for (RowScan row = first; row != null; row = scan.next()) {
              writer.accept(row);
            }
          });
    }
    save(
        TableProgress.of(
            query,
            new TableProgress.Position(column.name(), order.describe(), scan.finish()),
            null));
    if (followsCompleteBatch()) {
      return Optional.of(
          new TablesRead.Part(StreamBatch.Kind.COMPLETE, null, null, null, query.types()));
    } else if (needsResync) {
      emit(
          shared.collector(),
          query,
          StreamBatch.Kind.RESYNC,
          writer -> writeAll(order.scanAll(), writer));
    }
    TablesRead.Piece piece =
        pieceEnd == null || first == null
            ? null
            : new TablesRead.Piece(window.loadedBefore(), pieceEnd);
    return givesBatch
        ? Optional.of(
            new TablesRead.Part(
                needsResync ? StreamBatch.Kind.RESYNC : null,
                column.name(),
                scan.changes(),
                piece,
                query.types()))
        : Optional.empty();
  }

  /**
   * A table that gets a cursor is read whole once more, and as a complete batch, so that no output
   * has a row twice.
   */
  private boolean followsCompleteBatch() {
    return stored != null && stored.whole() != null;
  }

  private TableQuery fittedToRowsToRead(TableQuery query) throws SQLException {
    if (stored == null || !stored.hasShapeOf(table) || isRecreated() || isResync()) {
      return query.fittedTo(TableQuery.ALL_ROWS, stored == null);
    }
    RowOrder order = RowOrder.of(query, column);
    TableQuery fitted = query;
    if (catchesUp && !window.chunks().isEmpty()) {
      fitted =
          fitted.fittedTo(
              order.range(List.of(), window.loadedBefore())
                  + " and "
                  + new CursorColumn(query, column, window.form()).from(window.floor()),
              false);
    }
    return pieceEnd == null
        ? fitted
        : fitted.fittedTo(order.range(window.loadedBefore(), pieceEnd), false);
  }

  /** Hashes a row as the stored versions were hashed, as far as the columns that are left allow. */
  private RowHasher storedHasher() {
    TableProgress before = requireNonNull(stored);
    if (TableProgress.fieldsOf(table).containsAll(before.fields())) {
      return RowHasher.of(
          table, before.key(), before.fields().stream().map(TableProgress.Field::name).toList());
    }
    return RowHasher.ofKey(
        table, table.columnNames().containsAll(before.key()) ? before.key() : List.of());
  }

  private void requireValidPositions(RowOrder order) {
    TableProgress.Position position = stored == null ? null : stored.position();
    boolean isNumber = window.form() == CursorColumn.Form.NUMBER;
    if (position != null && window.hasPositions() && !position.order().equals(order.describe())) {
      throw CopyPlanner.cannotFollow(
          table,
          "is being read in the order of "
              + position.order()
              + ", but its key is now "
              + order.describe());
    } else if (window.form() != null
        && column.order() == (isNumber ? SourceColumn.Order.TIME : SourceColumn.Order.NUMBER)) {
      throw CopyPlanner.cannotFollow(
          table,
          "was read by \"" + column.name() + "\", which has changed between a number and a time");
    }
  }

  private void warn(String event) {
    shared.context().warn("the table " + table.entry() + " " + event);
  }
}
