package dev.txn.plugins.jdbc.window;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceColumn;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Says in metadata which rows of a window a transaction read, so that a replay needs no store. They
 * are the rows whose cursor is higher than {@code above} and at most {@code upTo}, but for the
 * exceptions, for which the opposite holds. A cursor value that is null is below all others.
 *
 * @param floor the lowest cursor that was scanned
 * @param before the position at which the scan ended; empty for the end of the table
 * @param exceptions a {@link NumberSet} of row ids, such as those of rows that committed late
 * @param isUnlisted whether there were too many exceptions to keep forever
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
public record ChangedRows(
    @Nullable String floor,
    @Nullable String above,
    @Nullable String upTo,
    @Nullable List<String> before,
    @Nullable String exceptions,
    @Nullable Boolean isUnlisted) {
  static final int MAX_EXCEPTIONS = 100_000;

  /**
   * Passes on the rows that the transaction read, in the same order, as far as the table still has
   * them.
   */
  public void replay(TableQuery query, SourceColumn column, Consumer<RowScan> writer)
      throws SQLException {
    if (isUnlisted != null) {
      throw new TxnException(
          ErrorCode.SOURCE_GONE,
          "the transaction read more than "
              + MAX_EXCEPTIONS
              + " rows of "
              + query.table().entry()
              + " that their cursor does not single out, and txn has no copy of them",
          "txn resync brings keyed outputs up to date. A longer keep.input lets such transactions"
              + " be replayed");
    }
    CursorColumn cursor = new CursorColumn(query, column, null);
    long lowest = cursor.parse(floor);
    long low = cursor.parse(above);
    long high = cursor.parse(upTo);
    Map<Long, Integer> left = new HashMap<>();
    if (exceptions != null) {
      NumberSet.parse(exceptions).stream().forEach(id -> left.merge(id, 1, Integer::sum));
    }
    RowHasher hasher =
        RowHasher.of(query.table(), query.table().key(), query.table().columnNames());
    String condition =
        exceptions == null ? cursor.from(low) + " and " + cursor.upTo(high) : cursor.from(lowest);
    try (RowScan rows =
        RowOrder.of(query, column)
            .scan(List.of(), requireNonNullElse(before, List.of()), condition)) {
      while (rows.next()) {
        long ordinal = cursor.ordinalOf(rows);
        if (ordinal >= lowest
            && (low < ordinal && ordinal <= high) != takeException(left, hasher.rowId(rows))) {
          writer.accept(rows);
        }
      }
    }
  }

  private static boolean takeException(Map<Long, Integer> left, long id) {
    Integer count = left.computeIfPresent(id, (same, before) -> before - 1);
    return count != null && count >= 0;
  }
}
