package dev.txn.plugins.jdbc.tables;

import dev.txn.plugins.jdbc.snapshot.SourceColumn;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import dev.txn.plugins.jdbc.snapshot.TableEntry;
import dev.txn.plugins.jdbc.snapshot.TableQuery;
import dev.txn.plugins.jdbc.window.CursorWindow;
import dev.txn.plugins.jdbc.window.RowOrder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the store holds about one table: its shape when it was last read, and how far it was read.
 *
 * @param identity as in {@link TableEntry}, or {@link #GONE}
 * @param types as in {@link TableQuery}
 * @param position set if the table is read by a cursor
 * @param whole set once the table has given a complete batch: the fingerprint of its rows
 */
public record TableProgress(
    String schema,
    String name,
    String identity,
    List<Field> fields,
    List<String> key,
    Map<String, String> types,
    @Nullable Position position,
    SourceSnapshot.@Nullable Fingerprint whole) {
  /** The identity of a table that was seen to be dropped. */
  static final String GONE = "gone";

  /** A column, with its {@link SourceColumn#definition}. */
  public record Field(String name, String definition) {}

  /** A window, and the cursor and the {@link RowOrder} that it refers to. */
  public record Position(String cursor, String order, CursorWindow window) {}

  static TableProgress of(
      TableQuery query, @Nullable Position position, SourceSnapshot.@Nullable Fingerprint whole) {
    SourceTable table = query.table();
    return new TableProgress(
        table.entry().schema(),
        table.entry().name(),
        table.entry().identity(),
        fieldsOf(table),
        table.key(),
        query.types(),
        position,
        whole);
  }

  static List<Field> fieldsOf(SourceTable table) {
    return table.columns().stream()
        .map(column -> new Field(column.name(), column.definition()))
        .toList();
  }

  static String keyOf(String stream) {
    return "table/" + stream;
  }

  TableProgress asGone() {
    return new TableProgress(schema, name, GONE, fields, key, types, position, whole);
  }

  boolean isSameTable(TableEntry entry) {
    return entry.id().equals(List.of(schema, name)) && entry.identity().equals(identity);
  }

  boolean hasShapeOf(SourceTable table) {
    return fields.equals(fieldsOf(table)) && key.equals(table.key());
  }
}
