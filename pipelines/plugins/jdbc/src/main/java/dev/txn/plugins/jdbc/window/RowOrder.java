package dev.txn.plugins.jdbc.window;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceColumn;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/**
 * The order in which a table with a cursor is read and cut into ranges: by its key, or by the
 * cursor if it has no key that can be compared. A position is the SQL literals of those columns. A
 * range includes its start and not its end, and an empty position leaves that side open.
 */
public record RowOrder(TableQuery query, List<SourceColumn> columns, boolean isUnique) {
  public static RowOrder of(TableQuery query, SourceColumn cursor) {
    List<SourceColumn> key =
        query.table().key().stream().map(name -> query.table().column(name).orElseThrow()).toList();
    boolean isUnique =
        !key.isEmpty()
            && key.stream().noneMatch(column -> column.order() == SourceColumn.Order.NONE);
    return new RowOrder(query, isUnique ? key : List.of(cursor), isUnique);
  }

  /** Describes the order. Positions are valid as long as this stays the same. */
  public String describe() {
    return columns.stream()
        .map(column -> column.name() + " (" + column.order().name().toLowerCase(Locale.ROOT) + ")")
        .collect(joining(", "));
  }

  /** Whether a range can be read without sorting the whole table. */
  public boolean isIndexed() {
    return isUnique
        || (!columns.get(0).isNullable()
            && query.table().indexed().contains(columns.get(0).name()));
  }

  /** Returns the condition for a range. A NULL cursor sorts first. */
  public String range(List<String> from, List<String> before) {
    if (from.isEmpty()) {
      return before.isEmpty()
          ? TableQuery.ALL_ROWS
          : "("
              + compare("<", before)
              + (hasNullsFirst() ? " or " + values().get(0) + " is null)" : ")");
    }
    return compare(">=", from) + (before.isEmpty() ? "" : " and " + compare("<", before));
  }

  /** Selects the rows of a range that meet a condition, in order. */
  public RowScan scan(List<String> from, List<String> before, String condition)
      throws SQLException {
    boolean needsOtherIndex =
        from.isEmpty() && before.isEmpty() && !condition.equals(TableQuery.ALL_ROWS);
    List<String> terms =
        new ArrayList<>(
            needsOtherIndex
                ? values().stream().map(query.snapshot()::sortWithoutIndex).toList()
                : values());
    if (hasNullsFirst()) {
      terms.add(0, values().get(0) + " is not null");
    }
    if (!isUnique) {
      terms.addAll(query.snapshot().tieBreakers(query.table()));
    }
    return query.scan(
        "where "
            + range(from, before)
            + " and "
            + condition
            + " order by "
            + String.join(", ", terms));
  }

  /**
   * Selects all rows in the order of the first load, so that an output with another key merges them
   * alike.
   */
  public RowScan scanAll() throws SQLException {
    return scan(List.of(), List.of(), TableQuery.ALL_ROWS);
  }

  /**
   * Returns the position that ends a range of about this many rows; empty if the table ends first.
   */
  public List<String> positionAfter(List<String> from, long rows) throws SQLException {
    if (isUnique) {
      return positionAt(range(from, List.of()), rows);
    }
    List<String> last = positionAt(range(from, List.of()), rows - 1);
    return last.isEmpty() ? last : positionAt(compare(">", last), 0);
  }

  /** Returns the position of the current row of {@link #scan}; empty if it has a NULL there. */
  List<String> positionOf(RowScan row) throws SQLException {
    return literals(row, columns.stream().map(query.table().columns()::indexOf).toList());
  }

  /** Throws if the key holds NULL, as SQLite allows, since no range would hold that row. */
  public void requireNoNullKey() throws SQLException {
    for (SourceColumn column : columns) {
      if (isUnique
          && column.isNullable()
          && query.hasRows(query.snapshot().fill("{} is null", column))) {
        throw new TxnException(
            ErrorCode.BAD_CURSOR,
            query.table().entry() + " has a row with NULL in its key \"" + column.name() + "\"",
            "give that row a key, or " + CursorWindow.howToReadWhole(query.table()));
      }
    }
  }

  private List<String> positionAt(String condition, long offset) throws SQLException {
    List<String> position = List.of();
    try (RowScan rows =
        query
            .snapshot()
            .scan(
                query.table().entry(),
                columns.stream().map(query::select).toList(),
                "where "
                    + condition
                    + " order by "
                    + String.join(", ", values())
                    + " limit 1 offset "
                    + offset)) {
      while (rows.next()) {
        position = literals(rows, IntStream.range(0, columns.size()).boxed().toList());
      }
    }
    return position;
  }

  private static List<String> literals(RowScan row, List<Integer> indexes) throws SQLException {
    List<String> position = new ArrayList<>();
    for (int index : indexes) {
      if (row.isNull(index)) {
        return List.of();
      }
      position.add(row.literal(index));
    }
    return position;
  }

  private boolean hasNullsFirst() {
    return !isUnique && columns.get(0).isNullable();
  }

  private String compare(String operator, List<String> position) {
    return query.snapshot().compare(values(), operator, position);
  }

  private List<String> values() {
    return columns.stream().map(column -> query.snapshot().fill("{}", column)).toList();
  }
}
