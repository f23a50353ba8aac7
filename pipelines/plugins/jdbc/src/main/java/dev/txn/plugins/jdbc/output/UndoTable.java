package dev.txn.plugins.jdbc.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.output.Keying;
import dev.txn.plugins.jdbc.types.ColumnDefinition;
import dev.txn.plugins.jdbc.types.TableColumn;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes a table that holds the before-image and the after-image of each row that transactions
 * wrote to a target or removed from it. It uses the target's own column types, so no value is
 * converted. Its columns are {@code txid}, {@code kind}, and then c0, c1 and so on.
 *
 * @param columns the target's names for c0, c1 and so on
 * @param key the indexes of the key columns in {@code columns}; none if the target appends
 * @param untouched how many columns at the end txn does not write, and keeps only to bring a
 *     deleted row back whole; null in the entries of 0.1.0, which have none
 */
record UndoTable(
    String table, List<String> columns, List<Integer> key, @Nullable Integer untouched) {
  /** Describes the images of rows in which txn writes these columns, and leaves the others. */
  static UndoTable of(TargetTable target, List<TableColumn> written, List<TableColumn> untouched) {
    Keying keying = target.keying();
    List<TableColumn> columns = Stream.concat(written.stream(), untouched.stream()).toList();
    return new UndoTable(
        nameOf(target, columns),
        columns.stream().map(TableColumn::name).toList(),
        IntStream.range(0, columns.size())
            .filter(i -> keying != null && keying.isKey(columns.get(i).name()))
            .boxed()
            .toList(),
        untouched.size());
  }

  /** Returns the columns that an INSERT can give, less the {@code written} ones. */
  static List<TableColumn> otherColumns(List<TableColumn> all, List<TableColumn> written) {
    Set<String> names = written.stream().map(TableColumn::name).collect(Collectors.toSet());
    return all.stream()
        .filter(
            column ->
                !names.contains(column.name())
                    && column.definition().filling() != ColumnDefinition.Filling.COMPUTED)
        .toList();
  }

  /** The number of columns, from the first on, that txn writes. */
  int writtenCount() {
    return columns.size() - requireNonNullElse(untouched, 0);
  }

  boolean hasShapeOf(UndoTable other) {
    return table.equals(other.table)
        && key.equals(other.key)
        && writtenCount() == other.writtenCount();
  }

  /** Whether the target's columns still have the types that the images have. */
  boolean hasTypesOf(TargetTable target, List<TableColumn> present) {
    return table.equals(
        nameOf(
            target,
            columns.stream().flatMap(name -> TableColumn.find(name, present).stream()).toList()));
  }

  /**
   * Names the undo table after a hash of the target's name, columns and types. Changed columns get
   * a new undo table, so no undo table is ever altered.
   */
  private static String nameOf(TargetTable target, List<TableColumn> columns) {
    String shape =
        target.name().name()
            + columns.stream()
                .map(
                    column ->
                        List.of(
                            column.name(), column.typeName(), column.precision(), column.scale()))
                .toList();
    return "txn_undo_"
        + HexFormat.of()
            .toHexDigits(UUID.nameUUIDFromBytes(shape.getBytes(UTF_8)).getMostSignificantBits());
  }
}
