package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Effect;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.sql.SqlText;
import dev.txn.api.sql.SqlType;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.RemovalRules;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds what keeps the rows of a keyed output from being merged as its settings say. */
final class KeyMergeCheck {
  private final KeyMergeSql merge;
  private final Keying keying;
  private final Query query;
  private final List<SqlType.Field> columns;
  private final RemovalRules removal;

  KeyMergeCheck(KeyMergeSql merge) {
    this.merge = merge;
    this.keying = merge.keying();
    this.query = merge.query();
    this.columns = merge.columns();
    this.removal = merge.removal();
  }

  Optional<Problem> columnProblem() {
    if (removal.ofChanges() && removal.deleteWhen() == null && !merge.hasColumn("_op")) {
      return problem(
          "reads a stream of changes, and its SQL drops _op, so deleted rows would stay",
          "select _op too, which is not stored, or declare it in \"columns\". Or set"
              + " \"delete_when\"");
    } else if (merge.hasColumn(Effect.OP_COLUMN) && merge.hasDeletes()) {
      return problem(
          "has a column " + Effect.OP_COLUMN + ", which is reserved for txn",
          "rename it in \"sql\"");
    } else if (merge.hasColumn(Effect.DELETED_AT_COLUMN) && merge.flags()) {
      return problem(
          "has a column " + Effect.DELETED_AT_COLUMN + ", which \"deletes: flag\" sets",
          "rename it in \"sql\"");
    }
    for (String name :
        Stream.concat(keying.key().stream(), keying.merge().keySet().stream()).toList()) {
      ResultColumn column =
          columns.stream()
              .filter(each -> each.name().equalsIgnoreCase(name))
              .findFirst()
              .map(SqlType.Field::toResultColumn)
              .orElse(null);
      Merge rule = keying.ruleOf(name);
      if (column == null) {
        return problem(
            "has no column \"" + name + "\" for its " + (keying.isKey(name) ? "key" : "merge"),
            "add it in \"sql\", or choose from: "
                + columns.stream().map(SqlType.Field::name).collect(joining(", ")));
      } else if (rule == Merge.APPROX_DISTINCT && !rule.accepts(column.dataType())) {
        return problem(
            "needs a list for the approx_distinct of \""
                + name
                + "\", which is "
                + column.type().toLowerCase(Locale.ROOT),
            "select the values to count, not their number: list(distinct user_id) under \"group"
                + " by\", or else [user_id]");
      } else if (!rule.accepts(column.dataType())) {
        return problem(
            "cannot take the "
                + rule
                + " of \""
                + name
                + "\", which is "
                + column.type().toLowerCase(Locale.ROOT),
            "cast it in \"sql\", or merge it by first or last");
      }
    }
    return Optional.empty();
  }

  /**
   * Reports a collation on a key, min or max column. Destinations do not know of it, so it would
   * apply within one transaction only.
   */
  Optional<Problem> collationProblem(String view, SqlConnection database) throws SQLException {
    String compared =
        columns.stream()
            .map(SqlType.Field::name)
            .filter(name -> keying.isKey(name) || keying.ruleOf(name).comparesValues())
            .map(SqlText::name)
            .collect(joining(", "));
    database.execute(
        "create or replace temp table txn_compared as select "
            + compared
            + " from "
            + view
            + " limit 0");
    return database
            .query(
                "from duckdb_tables() where table_name = 'txn_compared' and sql like '% COLLATE %'")
            .isEmpty()
        ? Optional.empty()
        : problem(
            "has a collation on its key, or on a min or max, which cannot hold across transactions",
            "compute the value that counts in \"sql\", as in lower(name)");
  }

  /**
   * Without _op, only "delete_when" tells a delete from a row. Reports a condition that cannot: no
   * SQL looks for deletes, and it does not hold for a row that has only its key.
   */
  Optional<Problem> missedDeleteProblem(Transform transform, SqlConnection database) {
    Query deleteWhen = removal.deleteWhen();
    if (!removal.ofChanges()
        || deleteWhen == null
        || merge.hasColumn("_op")
        || Stream.concat(
                Stream.of(transform.streamSql(), query, deleteWhen), transform.steps().stream())
            .anyMatch(each -> each != null && each.sql().contains(KeyMergeSql.DELETE))) {
      return Optional.empty();
    }
    String emptyRow =
        columns.stream()
            .map(SqlType.Field::toResultColumn)
            .map(column -> "null::" + column.type() + " as " + SqlText.name(column.name()))
            .collect(joining(", "));
    try {
      return database
              .query("from (select " + emptyRow + ") where " + merge.deleteCondition())
              .isEmpty()
          ? problem(
              "reads a stream of changes, but its SQL drops _op, and its \"delete_when\" does not"
                  + " hold for a delete that has only the key",
              "select _op too, which is not stored")
          : Optional.empty();
    } catch (SQLException isReportedWhenItIsBound) {
      return Optional.empty();
    }
  }

  private Optional<Problem> problem(String what, String hint) {
    return Optional.of(new Problem(query.place(), query + " " + what, hint));
  }
}
