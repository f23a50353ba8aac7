package dev.txn.plugins.jdbc.output;

import static java.util.stream.Collectors.joining;

import dev.txn.plugins.jdbc.sql.Dialect;
import dev.txn.plugins.jdbc.sql.TableName;
import dev.txn.plugins.jdbc.types.TableColumn;
import dev.txn.plugins.jdbc.types.TypeMapping;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Builds the SQL that changes a target and keeps the images in an {@link UndoTable}. The target's
 * alias is always t. The alias of staged rows or of images is s, and their columns are c0, c1 and
 * so on.
 */
final class UndoSql {
  private static final int WAS_ABSENT = 0;
  private static final int BEFORE = 1;
  private static final int AFTER = 2;

  /** The before-image of a row that was removed, and so has no after-image. */
  private static final int REMOVED = 3;

  private final UndoTable undoTable;
  private final Dialect dialect;
  private final TypeMapping types;
  private final String target;
  private final TableName name;
  private final String quotedName;

  UndoSql(UndoTable undoTable, TargetTable target) {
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
   * Returns the statements that create the undo table. The outer join makes every column nullable.
   */
  List<String> create(String registry, Optional<String> requiredKey) {
    return List.of(
        "create table "
            + quotedName
            + parenthesized(requiredKey)
            + " as select u.txid, u.spoiled as kind, "
            + join(all(), i -> targetColumn(i) + " as c" + i)
            + " from "
            + registry
            + " u left join "
            + target
            + " t on 1 = 0 where 1 = 0",
        dialect.createIndex(name, "txid"));
  }

  /** Returns the statement that creates an empty temporary table with columns of the target. */
  String createTemporary(String table, String selectList, Optional<String> requiredKey) {
    return "create temporary table "
        + table
        + parenthesized(requiredKey)
        + " as select "
        + selectList
        + " from "
        + target
        + " where 1 = 0";
  }

  /** Returns the key's columns under the target's names. */
  String keyColumns() {
    return join(undoTable.key(), this::column);
  }

  /** Returns a query of the first {@code count} columns of a table that has the target's names. */
  String selectNumbered(int count, String more, String table) {
    return "select " + join(first(count), i -> column(i) + " as c" + i) + more + " from " + table;
  }

  /** Returns a query of the keys in a table that has the target's names. */
  String selectKeys(String table) {
    return "select " + join(undoTable.key(), i -> column(i) + " as c" + i) + " from " + table;
  }

  /**
   * Returns a query for a key that two rows of {@code keysQuery} share, as the target compares
   * keys. The union gives the rows the target's collation, which SQLite does not copy to other
   * tables.
   */
  String duplicateKeyQuery(String keysQuery) {
    return "select %1$s from (%2$s where 1 = 0 union all %3$s) s group by %1$s having count(*) > 1 limit 1"
        .formatted(numberedKey(), selectKeys(target), keysQuery);
  }

  /**
   * Returns a query for the target's keys that {@code keysTable} lacks. Unlike a join, it is fast
   * in every database without an index on that table.
   */
  String missingKeysQuery(String keysTable) {
    String key = join(undoTable.key(), i -> column(i) + " as c" + i);
    return "select %1$s from (select %2$s, 0 as given from %3$s union all select %2$s, 1 from %4$s) s group by %1$s having max(given) = 0"
        .formatted(numberedKey(), key, target, keysTable);
  }

  /**
   * Returns the FROM clause for those rows of a table with the target's names that would change it.
   */
  String fromChangedRows(String table, List<TableColumn> compared, List<TableColumn> cleared) {
    String join =
        undoTable.key().stream()
            .map(i -> targetColumn(i) + " = s." + column(i))
            .collect(joining(" and "));
    StringJoiner changed =
        new StringJoiner(" or ").add(targetColumn(undoTable.key().get(0)) + " is null");
    for (TableColumn column : compared) {
      String quoted = dialect.quote(column.name());
      changed.add(
          types.differs(
              types.selectExpression("t." + quoted, column),
              types.selectExpression("s." + quoted, column)));
    }
    cleared.forEach(column -> changed.add("t." + dialect.quote(column.name()) + " is not null"));
    return " from " + table + " s left join " + target + " t on " + join + " where " + changed;
  }

  /**
   * Returns the statements that merge staged rows into the target, and save the before-images and
   * after-images.
   *
   * @param staged how many columns the rows have
   * @param merged gives the new value of each written column, as SQL
   */
  List<String> merge(String query, int staged, long txid, IntFunction<String> merged) {
    String rows = "(" + query + ")";
    List<String> statements = new ArrayList<>();
    statements.add(
        insertImages(txid)
            + "case when "
            + targetColumn(undoTable.key().get(0))
            + " is null then "
            + WAS_ABSENT
            + " else "
            + BEFORE
            + " end, "
            + join(all(), i -> undoTable.key().contains(i) ? "s.c" + i : targetColumn(i))
            + " from "
            + rows
            + " s left join "
            + target
            + " t on "
            + keyJoinCondition());
    statements.addAll(upsert(rows, staged, "", merged));
    statements.add(saveHeld(txid, AFTER, query));
    return statements;
  }

  /** Returns the statement that saves the rows with these keys, which are about to be removed. */
  String saveRemoved(long txid, String keysQuery) {
    return saveHeld(txid, REMOVED, keysQuery);
  }

  /**
   * Returns the statement that saves the rows which are about to be flagged: those not yet flagged.
   */
  String saveUnflagged(long txid, String keysQuery, String flag) {
    return saveHeld(txid, BEFORE, keysQuery) + " where t." + flag + " is null";
  }

  /** Returns the statements that set columns in the rows that {@link #saveUnflagged} has saved. */
  List<String> flag(long txid, Map<String, String> values) {
    String saved = images(txid, "= " + BEFORE);
    return List.of(
        dialect.updateFrom(target, "(" + saved + ")", keyJoinCondition(), values),
        saveHeld(txid, AFTER, saved));
  }

  /** Returns the statements that move the rows which meet a condition into the undo table. */
  List<String> removeWhere(long txid, String condition) {
    return List.of(
        insertImages(txid)
            + REMOVED
            + ", "
            + join(all(), this::column)
            + " from "
            + target
            + " where "
            + condition,
        "delete from " + target + " where " + condition);
  }

  String removedRowsQuery(long txid) {
    return images(txid, "= " + REMOVED);
  }

  String addedRowsQuery(long txid) {
    return images(txid, "= " + WAS_ABSENT);
  }

  String overwrittenRowsQuery(long txid) {
    return images(txid, "in (" + BEFORE + ", " + REMOVED + ")");
  }

  /** Returns a query for the keys that a transaction has written, and those that it removes. */
  String touchedKeysQuery(long txid) {
    return "select "
        + numberedKey()
        + " from ("
        + images(txid, "in (" + AFTER + ", " + REMOVED + ")")
        + ") s";
  }

  /** Returns the statement that deletes the keys of some images. */
  List<String> deleteKeysOf(String relation) {
    return List.of(
        dialect.deleteKeys(
            target,
            undoTable.key().stream().map(this::column).toList(),
            "select " + numberedKey() + " from " + relation + " s"));
  }

  /** Returns the statements that put before-images back. */
  List<String> restore(String relation) {
    return undoTable.key().isEmpty()
        ? List.of(insert(relation, undoTable.columns().size(), dialect.overridingIdentity()))
        : upsert(
            relation, undoTable.columns().size(), dialect.overridingIdentity(), i -> "s.c" + i);
  }

  /** Returns the statement that deletes those of a transaction's images that another one wrote. */
  String deleteImagesWrittenBy(long txid, long writer) {
    int index =
        all().stream()
            .filter(i -> undoTable.columns().get(i).equalsIgnoreCase(TableColumn.TXID))
            .findFirst()
            .orElseThrow();
    return deleteImages(txid) + " and c" + index + " = " + writer;
  }

  String deleteImages(long txid) {
    return "delete from " + quotedName + " where txid = " + txid;
  }

  /**
   * Returns a query for the txids that meet the condition and were the last to touch a row that has
   * since been deleted, changed or brought back.
   *
   * @param comparesValues false if a type has changed, after which equal values may be spelt apart
   */
  String alteredTxidsQuery(String condition, boolean comparesValues) {
    String isAbsent = targetColumn(undoTable.key().get(0)) + " is null";
    return "select distinct s.txid from "
        + quotedName
        + " s join (select "
        + numberedKey()
        + ", max(txid) as newest from "
        + quotedName
        + " where "
        + condition
        + " group by "
        + numberedKey()
        + ") n on s.txid = n.newest and "
        + undoTable.key().stream().map(i -> "s.c" + i + " = n.c" + i).collect(joining(" and "))
        + " left join "
        + target
        + " t on "
        + keyJoinCondition()
        + " where (s.kind = "
        + AFTER
        + " and "
        + (comparesValues ? differsIn(first(undoTable.writtenCount())) : isAbsent)
        + ") or (s.kind = "
        + REMOVED
        + " and not "
        + differsIn(undoTable.key())
        + ")";
  }

  String targetColumn(int index) {
    return "t." + column(index);
  }

  /**
   * Returns an UPDATE and an INSERT. Unlike a database's own upsert, these need no unique index,
   * and never check a row that is only updated as if it were new.
   */
  private List<String> upsert(
      String relation, int inserted, String overriding, IntFunction<String> merged) {
    Map<String, String> values = new LinkedHashMap<>();
    first(undoTable.writtenCount()).stream()
        .filter(i -> !undoTable.key().contains(i))
        .forEach(i -> values.put(column(i), merged.apply(i)));
    String insert =
        insert(relation, inserted, overriding)
            + " where not exists (select 1 from "
            + target
            + " t where "
            + keyJoinCondition()
            + ")";
    return values.isEmpty()
        ? List.of(insert)
        : List.of(dialect.updateFrom(target, relation, keyJoinCondition(), values), insert);
  }

  private String insert(String relation, int count, String overriding) {
    return "insert into "
        + target
        + " ("
        + join(first(count), this::column)
        + ")"
        + overriding
        + " select "
        + join(first(count), i -> "s.c" + i)
        + " from "
        + relation
        + " s";
  }

  private String saveHeld(long txid, int kind, String keysQuery) {
    return insertImages(txid)
        + kind
        + ", "
        + join(all(), this::targetColumn)
        + " from ("
        + keysQuery
        + ") s join "
        + target
        + " t on "
        + keyJoinCondition();
  }

  private String insertImages(long txid) {
    return "insert into " + quotedName + " select " + txid + ", ";
  }

  private String images(long txid, String kinds) {
    return "select "
        + join(all(), i -> "c" + i)
        + " from "
        + quotedName
        + " where txid = "
        + txid
        + " and kind "
        + kinds;
  }

  private String differsIn(List<Integer> indexes) {
    return indexes.stream()
        .map(i -> types.differs(targetColumn(i), "s.c" + i))
        .collect(joining(" or ", "(", ")"));
  }

  private String keyJoinCondition() {
    return undoTable.key().stream()
        .map(i -> targetColumn(i) + " = s.c" + i)
        .collect(joining(" and "));
  }

  private String numberedKey() {
    return join(undoTable.key(), i -> "c" + i);
  }

  private String column(int index) {
    return dialect.quote(undoTable.columns().get(index));
  }

  private List<Integer> all() {
    return first(undoTable.columns().size());
  }

  private static List<Integer> first(int count) {
    return IntStream.range(0, count).boxed().toList();
  }

  private static String join(List<Integer> indexes, IntFunction<String> expression) {
    return indexes.stream().map(expression::apply).collect(joining(", "));
  }

  private static String parenthesized(Optional<String> definition) {
    return definition.map(column -> " (" + column + ")").orElse("");
  }
}
