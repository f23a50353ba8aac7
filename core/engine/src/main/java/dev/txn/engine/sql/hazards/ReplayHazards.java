package dev.txn.engine.sql.hazards;

import dev.txn.engine.pipeline.Problem;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Searches the parsed queries for SQL that could give different rows from the same input. */
public final class ReplayHazards {
  /** Functions that DuckDB lists as volatile, but that behave the same every time. */
  private static final Set<String> HARMLESS = Set.of("error");

  private static final Set<String> PURE_TABLE_FUNCTIONS =
      Set.of("range", "generate_series", "unnest", "json_each", "json_tree", "repeat");
  private static final Set<String> ORDER_DEPENDENT =
      Set.of(
          "list",
          "array_agg",
          "string_agg",
          "group_concat",
          "listagg",
          "first",
          "last",
          "any_value",
          "arbitrary");

  private final Set<String> volatileFunctions = new HashSet<>();
  private final List<Problem> hazards = new ArrayList<>();

  private ReplayHazards() {}

  public static List<Problem> find(Transform transform, SqlConnection database)
      throws SQLException {
    ReplayHazards finder = new ReplayHazards();
    finder.volatileFunctions.addAll(volatileFunctions(database));
    for (Query query : transform.queries()) {
      if (!transform.checks().contains(query)) {
        finder.visit(database.parse(query.sql()), query);
      }
    }

    return finder.hazards.stream().distinct().toList();
  }

  /** The functions that give another value at each call. */
  static List<String> volatileFunctions(SqlConnection database) throws SQLException {
    return database
        .query("select distinct function_name from duckdb_functions() where stability = 'VOLATILE'")
        .stream()
        .map(row -> row.get(0))
        .filter(name -> !HARMLESS.contains(name))
        .toList();
  }

  private void visit(JsonNode node, Query query) {

    findNondeterministicSources(node, query);
    findNondeterministicSelections(node, query);
    node.forEach(child -> visit(child, query));
  }

  private void findNondeterministicSources(JsonNode node, Query query) {
    String type = text(node.path("type"));
    String function = text(node.path("function_name")).toLowerCase(Locale.ROOT);
    String table = text(node.path("table_name"));
    String tableFunction = text(node.path("function").path("function_name"));
    if (volatileFunctions.contains(function)) {
      add(
          query,
          function + "() gives another value each time",
          "derive the value from the row, as with md5(), or from txid()");
    } else if (type.equals("FUNCTION")
        && ORDER_DEPENDENT.contains(function)
        && !node.path("order_bys").has("orders")) {
      add(
          query,
          function + "() depends on the order of rows",
          "give it one, as in " + function + "(x order by y)");
    } else if (type.equals("TABLE_FUNCTION") && !PURE_TABLE_FUNCTIONS.contains(tableFunction)) {
      add(
          query,
          tableFunction + "() reads what txn neither digests nor keeps",
          "make it a lookup, or keep it unchanged for as long as you may replay");
    } else if (type.equals("BASE_TABLE") && table.matches(".*[./].*")) {
      add(
          query,
          "it reads " + table + ", which txn neither digests nor keeps",
          "make it a lookup, or keep it unchanged for as long as you may replay");
    }
  }

  private void findNondeterministicSelections(JsonNode node, Query query) {
    if (node.has("sample") && node.path("sample").path("seed").asLong(-1) < 0) {
      add(query, "a sample is drawn anew each time", "filter by a hash of the row instead");
    }
    List<String> modifiers =
        node.path("modifiers").valueStream().map(modifier -> text(modifier.path("type"))).toList();
    boolean picksRows =
        modifiers.stream().anyMatch(modifier -> modifier.startsWith("LIMIT"))
            || node.path("modifiers")
                .valueStream()
                .anyMatch(modifier -> modifier.has("distinct_on_targets"));
    if (picksRows && !modifiers.contains("ORDER_MODIFIER")) {
      add(
          query,
          "LIMIT or DISTINCT ON without ORDER BY may pick other rows",
          "add an ORDER BY that leaves no ties");
    }
  }

  private void add(Query query, String cause, String hint) {
    hazards.add(new Problem(query.place(), query + " may not replay alike: " + cause, hint));
  }

  private static String text(JsonNode node) {
    return node.isString() ? node.asString() : "";
  }
}
