package dev.txn.plugins.jdbc.source;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.window.NumberSet;
import java.math.BigDecimal;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Scans the source's positions from the floor up to a given cursor value, one page at a time, and
 * returns the rows that no transaction has planned.
 */
final class CursorScan {
  private static final int SMALLEST_PAGE = 10_000;
  private static final int LARGEST_PAGE = 100_000;

  private final SourceQuery source;
  private final PlannedRows plannedRows;
  private final SourceQuery.Condition upToTop;
  private final int pageSize;

  /**
   * The planned batches that the scan has not reached. A batch's row set is in memory only while
   * the scan is within that batch's range.
   */
  private final PriorityQueue<PlannedRows.Batch> batchesAhead =
      new PriorityQueue<>(Comparator.comparing(PlannedRows.Batch::low));

  private final Map<PlannedRows.Batch, NumberSet> openBatches = new HashMap<>();
  private final Deque<List<String>> page = new ArrayDeque<>();
  private @Nullable List<String> pagedUpTo;
  private boolean isLastPage;
  private @Nullable Row next;
  private @Nullable Row last;

  /** An unplanned row. {@code followsKnown} says that the row before it is already planned. */
  record Row(List<String> position, BigDecimal ordinal, long identity, boolean followsKnown) {}

  CursorScan(SourceQuery query, PlannedRows plannedRows, String top, int batchRows) {
    this.source = query;
    this.plannedRows = plannedRows;
    this.upToTop = query.comparePosition(List.of(top), '<', true);
    this.pageSize = Math.min(LARGEST_PAGE, Math.max(SMALLEST_PAGE, batchRows));
    this.pagedUpTo = plannedRows.floor();
    batchesAhead.addAll(plannedRows.batches());
  }

  /** Returns the next unplanned row, or null at the end, without consuming the row. */
  @Nullable Row peek() {
    for (boolean passedKnown = false; next == null && hasPosition(); passedKnown = true) {
      List<String> position = page.remove();
      Row row =
          new Row(
              position, source.cursorOf(position).ordinal(), source.rowId(position), passedKnown);
      requireRising(row);
      next = isPlanned(row) ? null : row;
    }
    return next;
  }

  void take() {
    next = null;
  }

  private void requireRising(Row row) {
    if (last != null && last.ordinal().compareTo(row.ordinal()) > 0) {
      throw new TxnException(
          ErrorCode.BAD_CURSOR,
          source.name()
              + " sorts the cursor "
              + last.position().get(0)
              + " before "
              + row.position().get(0)
              + ", which is lower",
          "keep times in one zone and numbers as numbers, or convert the cursor in a \"query\"");
    }
    last = row;
  }

  private boolean isPlanned(Row row) {
    while (!batchesAhead.isEmpty() && batchesAhead.element().low().compareTo(row.ordinal()) <= 0) {
      PlannedRows.Batch batch = batchesAhead.remove();
      if (batch.high().compareTo(row.ordinal()) >= 0) {
        openBatches.put(batch, plannedRows.rowsOf(batch));
      }
    }
    openBatches.keySet().removeIf(batch -> batch.high().compareTo(row.ordinal()) < 0);
    return !openBatches.isEmpty()
        && openBatches.values().stream().anyMatch(rows -> rows.contains(row.identity()));
  }

  private boolean hasPosition() {
    if (page.isEmpty() && !isLastPage) {
      // Fetch one extra row, so that a duplicate of the page's last position shows too.
      List<List<String>> found =
          source.positions(
              pagedUpTo == null
                  ? upToTop
                  : upToTop.and(source.comparePosition(pagedUpTo, '>', false)),
              false,
              pageSize + 1);
      for (int i = 1; i < found.size(); i++) {
        if (found.get(i).equals(found.get(i - 1))) {
          throw new TxnException(
              ErrorCode.BAD_CURSOR,
              source.name()
                  + " has two rows with "
                  + found.get(i)
                  + " as "
                  + TableColumn.names(source.order())
                  + ", so they cannot be told apart",
              "set \"key\" to columns that are unique");
        }
      }
      isLastPage = found.size() <= pageSize;
      page.addAll(isLastPage ? found : found.subList(0, pageSize));
      pagedUpTo = page.peekLast();
    }
    return !page.isEmpty();
  }
}
