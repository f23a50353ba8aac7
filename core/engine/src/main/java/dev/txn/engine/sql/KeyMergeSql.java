package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Effect;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.rows.DataType;
import dev.txn.api.sql.SqlText;
import dev.txn.api.sql.SqlType;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.RemovalRules;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.sql.duckdb.ValueToTextSql;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Builds the SQL that applies a transaction's rows for a keyed output in order, and so leaves one
 * row for each key.
 */
record KeyMergeSql(
    Keying keying,
    Query query,
    List<SqlType.Field> columns,
    Encoding encoding,
    RemovalRules removal) {
  /** The columns of a stream of changes that a keyed output does not store. */
  private static final Pattern OF_CHANGES = Pattern.compile("(?i)_op|_lsn|_committed_at");

  static final String DELETE = "'delete'";

  boolean dependsOnOrder() {
    return !valuesThatNeedOrder(RowOrder.LOST).isEmpty();
  }

  /**
   * The merging query over {@code view}. It sorts by key, so that a destination reads and locks
   * rows in that order.
   */
  String mergeQuery(String view, RowOrder order, boolean refusesRepeats) {
    String groups =
        keying.key().stream().map(this::groupExpression).collect(joining(", "))
            + (keying.nullIsKey()
                ? ""
                : keying.key().stream()
                    .map(name -> SqlText.name(name) + " is null")
                    .collect(joining(" or ", ", case when ", " then txn$place end")));
    String numbered = "select *, row_number() over () as txn$place from " + view;
    StringJoiner values = new StringJoiner(", ");
    storedColumns()
        .forEach(
            column -> values.add(mergeExpression(column) + " as " + SqlText.name(column.name())));
    String endsDeleted = "arg_max(txn$deletes, txn$place)";
    if (flags()) {
      values.add(
          "case when "
              + (hasDeletes() ? endsDeleted : "false")
              + " then txn_time() end as "
              + Effect.DELETED_AT_COLUMN);
    }
    if (hasDeletes()) {
      values.add(
          "case when "
              + (flags() ? "bool_and(txn$deletes)" : endsDeleted)
              + " then 'delete' when min(case when txn$deletes then txn$place end) < max(case when"
              + " not txn$deletes then txn$place end) then 'replace' else 'merge' end as "
              + Effect.OP_COLUMN);
    }
    return "select "
        + values
        + " from ("
        + (hasDeletes() ? withLives(numbered, groups) : numbered)
        + ") txn_rows group by "
        + groups
        + (refusesRepeats
            ? " having case when count(*) = 1 then true else " + repeatError() + " end"
            : ambiguityGuard(order))
        + " order by "
        + keying.key().stream().map(SqlText::name).collect(joining(", "));
  }

  private Stream<SqlType.Field> storedColumns() {
    return columns.stream()
        .filter(
            column ->
                !removal.ofChanges()
                    || keying.isKey(column.name())
                    || !OF_CHANGES.matcher(column.name()).matches());
  }

  /** The values in which the rows of a key must agree, if their order is only this good. */
  private List<String> valuesThatNeedOrder(RowOrder order) {
    Set<Merge> rules =
        switch (order) {
          case KEPT -> Set.of();
          case OF_LAST_ROWS -> Set.of(Merge.FIRST);
          case LOST -> Set.of(Merge.FIRST, Merge.LAST);
        };
    return Stream.concat(
            storedColumns()
                .map(SqlType.Field::name)
                .filter(name -> !keying.isKey(name) && rules.contains(keying.ruleOf(name))),
            Stream.ofNullable(order == RowOrder.LOST && hasDeletes() ? "txn$deletes" : null))
        .map(name -> "txn_rows." + SqlText.name(name))
        .toList();
  }

  private String ambiguityGuard(RowOrder order) {
    List<String> values = valuesThatNeedOrder(order);
    return values.isEmpty()
        ? ""
        : " having case when min(hash(%1$s)) = max(hash(%1$s)) then true else %2$s end"
            .formatted(
                String.join(", ", values),
                SqlText.error(
                    describeRows("", "they differ, but the SQL gives them in no certain order"),
                    "end the output's \"sql\" with an \"order by\" that sorts the rows of one key,"
                        + " or give one row for each"));
  }

  /** The SQL for a message about the rows of one key. */
  private String describeRows(String ofWhat, String finding) {
    return keying.key().stream()
        .map(
            name ->
                SqlText.literal(name + " = ")
                    + ", coalesce(left(any_value(txn_rows."
                    + SqlText.name(name)
                    + ")::varchar, 80), 'NULL')")
        .collect(
            joining(
                ", ', ', ",
                "concat(count(*), ' rows" + ofWhat + " have the key ', ",
                ", ', and " + finding + "')"));
  }

  private String repeatError() {
    return SqlText.error(
        describeRows(" of the table", "the output could hold only one"),
        "set streams."
            + Template.streamOf(query.name()).orElse("NAME")
            + ".key to columns that tell its rows apart, or to [] for no key");
  }

  /**
   * Adds whether each row is a delete, and its life: the number of deletes of its key before it.
   * Only the rows of the last life that has any give the key its values.
   */
  private String withLives(String numbered, String groups) {
    String marked =
        "select *, ("
            + deleteCondition()
            + ") is true as txn$deletes from ("
            + numbered
            + ")"
            + (removal.changes() == RemovalRules.Changes.ANY && hasColumn("_op")
                ? truncateFilter(removal.ignoresTruncate())
                : "");
    return !needsLives()
        ? marked
        : ("select *, max(txn$life) filter (where not txn$deletes) over (partition by %1$s) as"
                + " txn$last_life from (select *, count(*) filter (where txn$deletes) over"
                + " (partition by %1$s order by txn$place) as txn$life from (%2$s))")
            .formatted(groups, marked);
  }

  /** A delete may have only its key, so a condition on other columns cannot stand for it. */
  String deleteCondition() {
    Query deleteWhen = removal.deleteWhen();
    if (deleteWhen == null) {
      return "_op = 'delete'";
    }
    boolean addsDeletes =
        removal.ofChanges() && hasColumn("_op") && !deleteWhen.sql().contains(DELETE);
    return "(" + deleteWhen.sql() + "\n)" + (addsDeletes ? " or _op = 'delete'" : "");
  }

  /** The clause that drops each truncate of numbered rows, and perhaps the rows before it. */
  static String truncateFilter(boolean keepsEarlier) {
    return keepsEarlier
        ? " where _op is distinct from 'truncate'"
        : " qualify txn$place > coalesce(max(txn$place) filter (where _op = 'truncate') over (),"
            + " 0)";
  }

  /** The query that counts the updates, and the deletes that have a key, if that is wanted. */
  Optional<String> countQuery(String view) {
    return removal.changes() == RemovalRules.Changes.COUNTED && hasColumn("_op")
        ? Optional.of(
            "select count(*) from "
                + view
                + " where _op = 'update' or _op = 'delete'"
                + keying.key().stream()
                    .map(name -> " and " + SqlText.name(name) + " is not null")
                    .collect(joining()))
        : Optional.empty();
  }

  /** The last row that is not a delete is always of the last life, and lives take two sorts. */
  private boolean needsLives() {
    return columns.stream().anyMatch(column -> keying.ruleOf(column.name()) != Merge.LAST);
  }

  /** Whether the query does nothing to rows whose keys are all different. */
  boolean onlyMerges() {
    return !hasDeletes() && !flags();
  }

  boolean hasDeletes() {
    return removal.deleteWhen() != null || removal.ofChanges();
  }

  boolean flags() {
    return removal.deletes() == RemovalRules.Deletes.FLAG;
  }

  boolean hasColumn(String name) {
    return columns.stream().anyMatch(column -> column.name().equalsIgnoreCase(name));
  }

  /**
   * The GROUP BY expression for a key column. JSON and nested values are grouped by their text,
   * since a destination gets and compares only the text.
   */
  private String groupExpression(String name) {
    SqlType type =
        columns.stream()
            .filter(column -> column.name().equalsIgnoreCase(name))
            .findFirst()
            .orElseThrow()
            .type();
    if (!type.dataType().isWrittenAsJson()) {
      return SqlText.name(name);
    }
    return encoding == Encoding.JSONL
        ? "coalesce(" + ValueToTextSql.json(SqlText.name(name), type, 0) + ", 'null')"
        : ValueToTextSql.plain(SqlText.name(name), type);
  }

  /** The aggregate that applies {@link Merge#combine} to all the rows of a key, in their order. */
  private String mergeExpression(SqlType.Field column) {
    String value = SqlText.name(column.name());
    if (keying.isKey(column.name()) && !column.type().dataType().isWrittenAsJson()) {
      return value;
    }
    Merge rule = keying.ruleOf(column.name());
    String aggregate =
        switch (rule) {
          // DuckDB would add the widest unsigned type up as doubles.
          case SUM ->
              "sum(" + value + (column.type().dataType() == DataType.UHUGEINT ? "::hugeint)" : ")");
          case MIN -> "min(" + value + ")";
          case MAX -> "max(" + value + ")";
          case FIRST -> "arg_min_null(" + value + ", txn$place)";
          case LAST -> "arg_max_null(" + value + ", txn$place)";
          case APPROX_DISTINCT -> "list(" + countedValues(value, column.type().member(0)) + ")";
        };
    String merged = keying.isKey(column.name()) ? aggregate : withoutDeletedRows(aggregate, value);
    return rule == Merge.APPROX_DISTINCT
        ? "list_sort(list_distinct(flatten(" + merged + ")))"
        : merged;
  }

  /**
   * The output tells values apart by their text, so the batch must too. DuckDB takes 0.0 and -0.0
   * for one value, and texts that a collation makes equal. Going through bytes drops the collation.
   */
  private static String countedValues(String list, SqlType member) {
    String item = "txn_counted";
    String counted =
        member.category() == DataType.Category.INTEGER
            ? item
            : "decode(encode(" + ValueToTextSql.plain(item, member) + "))";
    return "list_transform(" + list + ", lambda " + item + ": " + counted + ")";
  }

  private String withoutDeletedRows(String aggregate, String value) {
    if (!hasDeletes()) {
      return aggregate;
    }
    // A row whose place is NULL does not count, and a filter would copy the rows for each column.
    return needsLives()
        ? aggregate + " filter (where not txn$deletes and txn$life = txn$last_life)"
        : "arg_max_null(" + value + ", case when not txn$deletes then txn$place end)";
  }
}
