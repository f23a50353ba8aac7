package dev.txn.engine.sql;

import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Encoding;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.rows.DataType;
import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.sql.duckdb.SqlText;
import dev.txn.engine.sql.duckdb.SqlType;
import dev.txn.engine.sql.duckdb.ValueToTextSql;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** Builds the SQL that merges a transaction's rows for a keyed output into one row for each key. */
record KeyMergeSql(Keying keying, Query query, List<SqlType.Field> columns, Encoding encoding) {

  Optional<Problem> problem() {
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
   * The merging query over {@code view}. It sorts by key, so that a destination reads and locks
   * rows in that order.
   */
  String mergeQuery(String view) {
    String key = keying.key().stream().map(this::groupExpression).collect(joining(", "));
    return "select "
        + columns.stream()
            .map(column -> mergeExpression(column) + " as " + SqlText.name(column.name()))
            .collect(joining(", "))
        + " from (select *, row_number() over () as txn_place from "
        + view
        + ") txn_rows group by "
        + key
        + (keying.nullIsKey()
            ? ""
            : keying.key().stream()
                .map(name -> SqlText.name(name) + " is null")
                .collect(joining(" or ", ", case when ", " then txn_place end")))
        + " order by "
        + keying.key().stream().map(SqlText::name).collect(joining(", "));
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
    return switch (keying.ruleOf(column.name())) {
      // DuckDB would add the widest unsigned type up as doubles.
      case SUM ->
          "sum(" + value + (column.type().dataType() == DataType.UHUGEINT ? "::hugeint)" : ")");
      case MIN -> "min(" + value + ")";
      case MAX -> "max(" + value + ")";
      case FIRST -> "arg_min_null(" + value + ", txn_place)";
      case LAST -> "arg_max_null(" + value + ", txn_place)";
    };
  }

  private Optional<Problem> problem(String what, String hint) {
    return Optional.of(new Problem(query.place(), query + " " + what, hint));
  }
}
