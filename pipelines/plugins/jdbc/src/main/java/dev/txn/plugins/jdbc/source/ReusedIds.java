package dev.txn.plugins.jdbc.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.api.source.Store;
import dev.txn.plugins.jdbc.sql.JdbcConnection;
import dev.txn.plugins.jdbc.sql.TableName;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Warns if the database may reuse values of the cursor column. Without AUTOINCREMENT, SQLite
 * numbers a new row one above the highest remaining id, so after a delete a new row can get an id
 * that was already read.
 *
 * <p>This can happen only if the highest row that was read is deleted. So a run stores that row's
 * digest, and later runs do not warn while the row is unchanged.
 */
final class ReusedIds {
  private static final String KEY = "highest";

  private final SourceQuery source;
  private final Store store;

  /** The highest row that was planned, and the digest of its values in these columns. */
  public record Highest(List<String> position, List<String> columns, String digest) {}

  private ReusedIds(SourceQuery query, Store store) {
    this.source = query;
    this.store = store;
  }

  /** Returns empty if the database never reuses this cursor's values. */
  static Optional<ReusedIds> of(SourceQuery query, @Nullable TableName table, Store store) {
    JdbcConnection database = query.database();
    String cursor = query.order().get(0).name();
    return table != null
            && database.isFile()
            && database.transaction(() -> database.catalog().reusesIds(table, cursor))
        ? Optional.of(new ReusedIds(query, store))
        : Optional.empty();
  }

  /** Returns the general warning, which holds whether or not a row has been deleted. */
  String generalWarning() {
    return "%s has no AUTOINCREMENT, so SQLite gives the id of a deleted last row to a new row, which is then never read. If rows are ever deleted, make \"%s\" INTEGER PRIMARY KEY AUTOINCREMENT, or use a time as the cursor"
        .formatted(source.name(), cursor());
  }

  /** Returns the warning for this run; empty if no id can have been reused. */
  Optional<String> warning() {
    Highest highest = storedHighestRow().orElse(null);
    if (highest == null) {
      return Optional.of(generalWarning());
    }
    return digestAt(highest.position(), highest.columns()).equals(highest.digest())
        ? Optional.empty()
        : Optional.of(
            "the row with \"%s\" %s was deleted or changed after it was read. %s"
                .formatted(cursor(), highest.position().get(0), generalWarning()));
  }

  /**
   * Stores the last row of the transaction being planned, unless a higher row is already stored.
   */
  void storeHighestRow(List<String> position) {
    if (storedHighestRow().filter(highest -> idOf(highest.position()) > idOf(position)).isEmpty()) {
      List<String> columns = source.columns().stream().map(TableColumn::name).toList();
      store.put(KEY, new Highest(position, columns, digestAt(position, columns)));
    }
  }

  private Optional<Highest> storedHighestRow() {
    return store.get(KEY, Highest.class);
  }

  private String digestAt(List<String> position, List<String> names) {
    JdbcConnection database = source.database();
    String values =
        names.stream()
            .flatMap(name -> TableColumn.find(name, source.columns()).stream())
            .map(column -> "quote(" + database.dialect().quote(column.name()) + ")")
            .collect(joining(", "));
    String query =
        "select "
            + values
            + " from "
            + source.from()
            + " where "
            + database.dialect().quote(cursor())
            + " = ?";
    List<List<String>> row = database.transaction(() -> database.query(query, idOf(position)));
    return UUID.nameUUIDFromBytes(row.toString().getBytes(UTF_8)).toString();
  }

  private String cursor() {
    return source.order().get(0).name();
  }

  private static long idOf(List<String> position) {
    return Long.parseLong(position.get(0));
  }
}
