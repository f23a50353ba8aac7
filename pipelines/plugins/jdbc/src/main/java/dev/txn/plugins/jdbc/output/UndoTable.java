package dev.txn.plugins.jdbc.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Keying;
import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableName;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TypeMapping;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Describes a table that holds the before-image and the after-image of each row that transactions
 * wrote to a keyed target. It uses the target's own column types, so no value is converted. Its
 * columns are {@code txid}, {@code kind}, and then c0, c1 and so on.
 *
 * @param columns the target's names for c0, c1 and so on
 * @param key the indexes of the key columns in {@code columns}
 */
record UndoTable(String table, List<String> columns, List<Integer> key) {
  private static final int WAS_ABSENT = 0;
  private static final int BEFORE = 1;
  private static final int AFTER = 2;

  /**
   * Names the undo table after a hash of the target's name, columns and types. Changed columns get
   * a new undo table, so no undo table is ever altered.
   */
  static UndoTable of(TargetTable target, List<TableColumn> columns) {
    Keying keying = requireNonNull(target.keying());
    String shape =
        target.name().name()
            + columns.stream()
                .map(
                    column ->
                        List.of(
                            column.name(), column.typeName(), column.precision(), column.scale()))
                .toList();
    return new UndoTable(
        "txn_undo_"
            + HexFormat.of()
                .toHexDigits(
                    UUID.nameUUIDFromBytes(shape.getBytes(UTF_8)).getMostSignificantBits()),
        columns.stream().map(TableColumn::name).toList(),
        IntStream.range(0, columns.size())
            .filter(i -> keying.isKey(columns.get(i).name()))
            .boxed()
            .toList());
  }

  /**
   * Builds the SQL for an undo table and its target. The target's alias is always t, and the alias
   * of the staged rows or the images is s.
   */
  static final class Statements {
    private final UndoTable undoTable;
    private final Dialect dialect;
    private final TypeMapping types;
    private final String target;
    private final TableName name;
    private final String quotedName;

    Statements(UndoTable undoTable, TargetTable target) {
      this.undoTable = undoTable;
      this.dialect = target.database().dialect();
      this.types = target.database().types();
      this.target = target.quotedName();
      this.name = target.name().sibling(undoTable.table());
      this.quotedName = name.toSql(dialect);
    }

    TableName name() {
      return name;
    }

    /**
     * Returns the statements that create the undo table. The outer join makes every column
     * nullable.
     */
    String[] create(String registry, Optional<String> requiredKey) {
      return new String[] {
        "create table "
            + quotedName
            + parenthesized(requiredKey)
            + " as select u.txid, u.spoiled as kind, "
            + joinColumns(i -> targetColumn(i) + " as c" + i)
            + " from "
            + registry
            + " u left join "
            + target
            + " t on 1 = 0 where 1 = 0",
        dialect.createIndex(name, "txid")
      };
    }

    /**
     * Returns the statement that creates the temporary staging table. That table has the target's
     * column names, so that a database error names the right column.
     */
    String createStage(String stage, Optional<String> requiredKey) {
      return "create temporary table "
          + stage
          + parenthesized(requiredKey)
          + " as select "
          + joinColumns(this::column)
          + " from "
          + target
          + " where 1 = 0";
    }

    List<String> stageColumns() {
      return IntStream.range(0, undoTable.columns().size()).mapToObj(this::column).toList();
    }

    /**
     * Returns a query for a key that two staged rows share, as the target compares keys. The union
     * gives the rows the target's collation, which SQLite does not copy to the staging table.
     */
    String duplicateKeyQuery(String stage) {
      String key = undoTable.key().stream().map(this::column).collect(joining(", "));
      return "select %1$s from (select %1$s from %2$s where 1 = 0 union all select %1$s from %3$s) s group by %1$s having count(*) > 1 limit 1"
          .formatted(key, target, stage);
    }

    /**
     * Returns the statements that merge {@code stageTable} into the target, and save the
     * before-images and after-images. {@code merged} gives the new value of each column, as SQL.
     */
    List<String> merge(String stageTable, long txid, IntFunction<String> merged) {
      String stage =
          "(select " + joinColumns(i -> column(i) + " as c" + i) + " from " + stageTable + ")";
      String keep = "insert into " + quotedName + " select " + txid + ", ";
      return Stream.of(
              Stream.of(
                  keep
                      + "case when "
                      + targetColumn(undoTable.key().get(0))
                      + " is null then "
                      + WAS_ABSENT
                      + " else "
                      + BEFORE
                      + " end, "
                      + joinColumns(i -> undoTable.key().contains(i) ? "s.c" + i : targetColumn(i))
                      + " from "
                      + stage
                      + " s left join "
                      + target
                      + " t on "
                      + keyJoinCondition()),
              upsert(stage, merged),
              Stream.of(
                  keep
                      + AFTER
                      + ", "
                      + joinColumns(this::targetColumn)
                      + " from "
                      + stage
                      + " s join "
                      + target
                      + " t on "
                      + keyJoinCondition()))
          .flatMap(statements -> statements)
          .toList();
    }

    List<String> undo(long txid) {
      String ofKind = " from " + quotedName + " where txid = " + txid + " and kind = ";
      return Stream.of(
              upsert("(select *" + ofKind + BEFORE + ")", i -> "s.c" + i),
              Stream.of(
                  dialect.deleteKeys(
                      target,
                      undoTable.key().stream().map(this::column).toList(),
                      "select "
                          + undoTable.key().stream().map(i -> "c" + i).collect(joining(", "))
                          + ofKind
                          + WAS_ABSENT),
                  deleteImages(txid)))
          .flatMap(statements -> statements)
          .toList();
    }

    String deleteImages(long txid) {
      return "delete from " + quotedName + " where txid = " + txid;
    }

    /**
     * Returns a query for the txids that meet the condition and were the last to write a row that
     * has since been deleted or changed.
     */
    String alteredTxidsQuery(String condition) {
      String key = undoTable.key().stream().map(i -> "c" + i).collect(joining(", "));
      return "select distinct s.txid from "
          + quotedName
          + " s join (select "
          + key
          + ", max(txid) as newest from "
          + quotedName
          + " where "
          + condition
          + " group by "
          + key
          + ") n on s.txid = n.newest and "
          + undoTable.key().stream().map(i -> "s.c" + i + " = n.c" + i).collect(joining(" and "))
          + " left join "
          + target
          + " t on "
          + keyJoinCondition()
          + " where s.kind = "
          + AFTER
          + IntStream.range(0, undoTable.columns().size())
              .mapToObj(i -> types.differs(targetColumn(i), "s.c" + i))
              .collect(joining(" or ", " and (", ")"));
    }

    String targetColumn(int index) {
      return "t." + column(index);
    }

    /**
     * Returns an UPDATE and an INSERT. Unlike a database's own upsert, these need no unique index,
     * and never check a row that is only updated as if it were new.
     */
    private Stream<String> upsert(String relation, IntFunction<String> merged) {
      Map<String, String> values = new LinkedHashMap<>();
      IntStream.range(0, undoTable.columns().size())
          .filter(i -> !undoTable.key().contains(i))
          .forEach(i -> values.put(column(i), merged.apply(i)));
      String insert =
          "insert into "
              + target
              + " ("
              + joinColumns(this::column)
              + ") select "
              + joinColumns(i -> "s.c" + i)
              + " from "
              + relation
              + " s where not exists (select 1 from "
              + target
              + " t where "
              + keyJoinCondition()
              + ")";
      return values.isEmpty()
          ? Stream.of(insert)
          : Stream.of(dialect.updateFrom(target, relation, keyJoinCondition(), values), insert);
    }

    private static String parenthesized(Optional<String> definition) {
      return definition.map(column -> " (" + column + ")").orElse("");
    }

    private String keyJoinCondition() {
      return undoTable.key().stream()
          .map(i -> targetColumn(i) + " = s.c" + i)
          .collect(joining(" and "));
    }

    private String column(int index) {
      return dialect.quote(undoTable.columns().get(index));
    }

    private String joinColumns(IntFunction<String> expression) {
      return IntStream.range(0, undoTable.columns().size())
          .mapToObj(expression)
          .collect(joining(", "));
    }
  }
}
