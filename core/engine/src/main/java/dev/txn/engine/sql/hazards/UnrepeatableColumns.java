package dev.txn.engine.sql.hazards;

import dev.txn.engine.pipeline.Query;
import dev.txn.engine.sql.duckdb.SqlConnection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/**
 * Finds the columns whose values depend on the transaction that reads a row, such as {@code now()
 * as loaded_at}. It follows names through the parsed queries, so it may also find a column that
 * only shares its name with such a column.
 */
public final class UnrepeatableColumns {
  /**
   * The functions that give the transaction's values. Some are keywords, which parse as columns.
   */
  private static final List<String> OF_TRANSACTION =
      List.of(
          "txid",
          "txn_time",
          "now",
          "ago",
          "today",
          "get_current_timestamp",
          "get_current_time",
          "transaction_timestamp",
          "current_localtimestamp",
          "current_localtime",
          "current_date");

  private final Set<String> functions = new HashSet<>(OF_TRANSACTION);
  private final Set<String> columns =
      new HashSet<>(
          List.of(
              "_line",
              "current_timestamp",
              "current_date",
              "current_time",
              "localtimestamp",
              "localtime"));

  private UnrepeatableColumns() {}

  /** Returns a test of a column's name, for an output whose rows pass through these queries. */
  public static Predicate<String> find(List<Query> queries, SqlConnection database)
      throws SQLException {
    UnrepeatableColumns finder = new UnrepeatableColumns();
    List<JsonNode> trees = new ArrayList<>();
    for (Query query : queries) {
      if (!query.sql().equals("from batch")) {
        trees.add(database.parse(query.sql()));
      }
    }
    if (!trees.isEmpty()) {
      finder.functions.addAll(ReplayHazards.volatileFunctions(database));
    }
    for (int known = 0; known < finder.columns.size(); ) {
      known = finder.columns.size();
      trees.forEach(finder::visit);
    }
    return finder::isUnrepeatable;
  }

  /** A column without an alias is named by its expression. */
  private boolean isUnrepeatable(String column) {
    String name = column.toLowerCase(Locale.ROOT);
    return columns.contains(name)
        || Pattern.compile("(\\w+)\"?\\(")
            .matcher(name)
            .results()
            .anyMatch(call -> functions.contains(call.group(1)));
  }

  /** Notes the names of the unrepeatable expressions in a tree, and returns whether it has any. */
  private boolean visit(JsonNode node) {
    JsonNode names = node.path("column_names");
    String function = text(node.path("function_name"));
    boolean varies =
        functions.contains(function)
            || (function.equals("age")
                && node.path("children").size() + node.path("arguments").size() == 1)
            || columns.contains(text(names.path(names.size() - 1)));
    for (JsonNode child : node) {
      varies |= visit(child);
    }
    // An entry of REPLACE has its name as "key".
    String name = text(node.has("class") ? node.path("alias") : node.path("key"));
    if (varies && !name.isEmpty() && (node.has("class") || node.path("value").has("class"))) {
      columns.add(name);
    }
    return varies;
  }

  private static String text(JsonNode node) {
    return node.isString() ? node.asString().toLowerCase(Locale.ROOT) : "";
  }
}
