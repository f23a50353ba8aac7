package dev.txn.engine.sql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.api.sql.SqlText;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.support.json.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Rewrites a query so that its rows keep the order of its input, by which a keyed output tells the
 * last row of a key. DuckDB gives the rows of a join, a subquery, a window, a group or a tie in any
 * order. Each such SELECT therefore numbers its input, and sorts by that.
 */
final class RowOrderSql {
  private final SqlConnection database;
  private final Set<String> lookups = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private final Set<String> keys = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private int places;

  /** The SQL does not bind if a SELECT that joins has an aggregate and no groups. */
  record Result(String sql, RowOrder order, boolean sortsItself) {}

  /** A table of a FROM, as the field of the node that holds it. */
  private record Slot(ObjectNode holder, String field) {
    JsonNode table() {
      return holder.path(field);
    }

    String name() {
      String alias = text(table(), "alias");
      return alias.isEmpty() ? text(table(), "table_name") : alias;
    }
  }

  RowOrderSql(SqlConnection database, Transform transform) {
    this.database = database;
    transform.lookups().forEach(lookup -> lookups.add(lookup.name()));
    transform.steps().stream()
        .filter(step -> step.state() != null)
        .map(Query::name)
        .forEach(lookups::add);
    transform.results().stream()
        .flatMap(result -> Stream.ofNullable(result.layout().keying()))
        .forEach(keying -> keys.addAll(keying.key()));
  }

  /** A table that is not among the {@code views} counts as being in order. */
  Result rewrite(String sql, Map<String, RowOrder> views) throws SQLException {
    JsonNode tree = parse(sql);
    JsonNode top = tree.at("/statements/0/node");
    boolean sortsItself = modifierOf(top, "ORDER").isPresent();
    RowOrder order = visit(top, views);
    return new Result(
        places == 0 ? sql : firstValueOf("json_deserialize_sql", Json.text(tree)),
        sortsItself ? RowOrder.KEPT : order,
        sortsItself);
  }

  private RowOrder visit(JsonNode node, Map<String, RowOrder> outer) throws SQLException {
    Map<String, RowOrder> views = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    views.putAll(outer);
    for (JsonNode with : node.at("/cte_map/map")) {
      JsonNode value = with.path("value");
      JsonNode query = value.has("query_node") ? value.path("query_node") : value.at("/query/node");
      views.put(text(with, "key"), visit(query, views));
    }
    boolean sortsItself = modifierOf(node, "ORDER").isPresent();
    RowOrder order =
        text(node, "type").equals("SELECT_NODE")
            ? visitSelect((ObjectNode) node, views)
            : visitParts(node, views);
    return sortsItself ? RowOrder.KEPT : order;
  }

  private RowOrder visitParts(JsonNode node, Map<String, RowOrder> views) throws SQLException {
    boolean appends =
        text(node, "setop_type").startsWith("UNION") && node.path("setop_all").asBoolean(false);
    RowOrder order = appends ? RowOrder.KEPT : RowOrder.LOST;
    for (JsonNode part :
        Stream.concat(
                Stream.of(node.path("left"), node.path("right")),
                node.path("children").valueStream())
            .filter(JsonNode::isObject)
            .toList()) {
      order = order.orWorse(visit(part, views));
    }
    return order;
  }

  private RowOrder visitSelect(ObjectNode select, Map<String, RowOrder> views) throws SQLException {
    List<Slot> tables = tablesIn(new Slot(select, "from_table")).toList();
    List<Slot> inputs = inputsAmong(tables);
    RowOrder order = RowOrder.KEPT;
    for (Slot slot : tables) {
      RowOrder own = orderOf(slot.table(), views);
      order = inputs.contains(slot) ? order.orWorse(own) : order;
    }
    if (sortsEachKey(select)) {
      return RowOrder.KEPT;
    } else if (inputs.isEmpty() || !losesOrder(select)) {
      return order;
    } else if (readsWholeRows(select, inputs)) {
      return RowOrder.LOST;
    }
    boolean unitesRows = isGrouped(select) || isDistinct(select);
    sortByPlace(select, inputs);
    return unitesRows ? order.orWorse(RowOrder.OF_LAST_ROWS) : order;
  }

  private RowOrder orderOf(JsonNode table, Map<String, RowOrder> views) throws SQLException {
    return switch (text(table, "type")) {
      case "SUBQUERY" -> visit(table.at("/subquery/node"), views);
      case "PIVOT" ->
          table.path("aggregates").isEmpty() ? orderOf(table.path("source"), views) : RowOrder.LOST;
      case "JOIN" -> RowOrder.LOST;
      default -> views.getOrDefault(text(table, "table_name"), RowOrder.KEPT);
    };
  }

  /** The tables whose columns the SELECT can name. */
  private static Stream<Slot> tablesIn(Slot slot) {
    if (!text(slot.table(), "type").equals("JOIN")) {
      return Stream.of(slot);
    }
    ObjectNode join = (ObjectNode) slot.table();
    return Stream.of("left", "right")
        .limit(text(join, "join_type").matches("SEMI|ANTI") ? 1 : 2)
        .flatMap(side -> tablesIn(new Slot(join, side)));
  }

  /** The batch or the streams, or else the first table that is made of more than lookups. */
  private List<Slot> inputsAmong(List<Slot> tables) {
    List<Slot> direct =
        tables.stream()
            .filter(
                slot ->
                    text(slot.table(), "table_name").equalsIgnoreCase("batch")
                        || text(slot.table(), "schema_name").equalsIgnoreCase("stream"))
            .toList();
    return !direct.isEmpty()
        ? direct
        : tables.stream()
            .filter(slot -> text(slot.table(), "type").matches("BASE_TABLE|SUBQUERY|PIVOT"))
            .filter(
                slot ->
                    TableReference.allIn(slot.table()).stream()
                        .anyMatch(table -> !lookups.contains(table.name())))
            .limit(1)
            .toList();
  }

  /**
   * Whether a window sorts the rows of each key, as for a running balance. Its last row then has
   * the result, and no other sort would break its ties alike.
   */
  private boolean sortsEachKey(JsonNode select) {
    return modifierOf(select, "ORDER").isEmpty()
        && !isDistinct(select)
        && hasExpression(
            select,
            each ->
                !each.path("orders").isEmpty()
                    && !each.path("partitions").isEmpty()
                    && each.path("partitions")
                        .valueStream()
                        .map(partition -> partition.path("column_names"))
                        .allMatch(name -> keys.contains(name.path(name.size() - 1).asString(""))));
  }

  /** ORDER BY ALL leaves no ties. */
  private static boolean losesOrder(JsonNode select) {
    return modifierOf(select, "ORDER")
        .map(sort -> !isDistinct(select) && !contains(sort, each -> is(each, "STAR")))
        .orElseGet(
            () ->
                text(select.path("from_table"), "type").equals("JOIN")
                    || isGrouped(select)
                    || modifierOf(select, "DISTINCT").isPresent()
                    || hasExpression(
                        select,
                        each ->
                            is(each, "SUBQUERY")
                                || (is(each, "WINDOW")
                                    && !(each.path("partitions").isEmpty()
                                        && each.path("orders").isEmpty()))));
  }

  private static boolean isGrouped(JsonNode select) {
    return !select.path("group_expressions").isEmpty()
        || !text(select, "aggregate_handling").equals("STANDARD_HANDLING");
  }

  /** DISTINCT ON is not meant: it chooses a row by the ORDER BY. */
  private static boolean isDistinct(JsonNode select) {
    return modifierOf(select, "DISTINCT")
        .filter(distinct -> distinct.path("distinct_on_targets").isEmpty())
        .isPresent();
  }

  private static Optional<JsonNode> modifierOf(JsonNode node, String kind) {
    return node.path("modifiers")
        .valueStream()
        .filter(each -> text(each, "type").equals(kind + "_MODIFIER"))
        .findFirst();
  }

  /** Whether a column more would change a value, as in to_json(batch) or columns(*). */
  private boolean readsWholeRows(JsonNode select, List<Slot> inputs) {
    List<JsonNode> plainStars = starsOf(select);
    return hasExpression(
        select,
        each ->
            is(each, "POSITIONAL_REFERENCE")
                || (is(each, "STAR") && !plainStars.contains(each))
                || (each.path("column_names").size() == 1
                    && inputs.stream()
                        .anyMatch(
                            input -> isWholeRow(each.at("/column_names/0").asString(), input))));
  }

  /** A column hides a table of the same name. */
  private boolean isWholeRow(String name, Slot input) {
    if (!name.equalsIgnoreCase(input.name())) {
      return false;
    }
    String schema = text(input.table(), "schema_name");
    try {
      return database
          .describe(
              (schema.isEmpty() ? "" : SqlText.name(schema) + ".")
                  + SqlText.name(text(input.table(), "table_name")))
          .stream()
          .noneMatch(column -> column.name().equalsIgnoreCase(name));
    } catch (SQLException isNoView) {
      return true;
    }
  }

  private void sortByPlace(ObjectNode select, List<Slot> inputs) throws SQLException {
    List<String> numbers = new ArrayList<>();
    for (Slot input : inputs) {
      numbers.add(number(select, input));
    }
    String form = isGrouped(select) ? "max(%s)" : "%s";
    if (isDistinct(select)) {
      groupInPlaceOfDistinct(select, numbers, form);
      return;
    }
    JsonNode sort = parseNode("from t order by " + listOf(form, numbers)).at("/modifiers/0");
    modifierOf(select, "ORDER")
        .ifPresentOrElse(
            own -> ((ArrayNode) own.path("orders")).addAll((ArrayNode) sort.path("orders")),
            () -> ((ArrayNode) select.path("modifiers")).insert(0, sort));
  }

  /** Gives an input a column with the number of each row, and returns its name. */
  private String number(ObjectNode select, Slot input) throws SQLException {
    String place = "txn$place" + places++;
    String name = input.name();
    ObjectNode numbered =
        (ObjectNode)
            parseNode("from (select *, row_number() over () as " + place + " from t)")
                .path("from_table");
    ((ObjectNode) numbered.at("/subquery/node")).set("from_table", input.table());
    input.holder().set(input.field(), numbered.put("alias", name));
    for (JsonNode star : starsOf(select)) {
      String relation = text(star, "relation_name");
      if (relation.isEmpty() || relation.equalsIgnoreCase(name)) {
        ((ArrayNode) star.path("exclude_list")).add(place);
      }
    }
    return place;
  }

  /** DISTINCT would keep any of the equal rows' numbers. */
  private void groupInPlaceOfDistinct(ObjectNode select, List<String> numbers, String form)
      throws SQLException {
    ObjectNode outer =
        parseNode(
            "select * exclude (%s) from (select %s) group by all order by %s"
                .formatted(
                    listOf("%s", numbers),
                    listOf(form + " as %1$s", numbers),
                    listOf("max(%s)", numbers)));
    ObjectNode rows = select.deepCopy();
    ((ArrayNode) rows.path("select_list"))
        .addAll((ArrayNode) outer.at("/from_table/subquery/node/select_list"));
    rows.putArray("modifiers");
    select
        .path("modifiers")
        .valueStream()
        .filter(each -> text(each, "type").startsWith("LIMIT"))
        .forEach(((ArrayNode) outer.path("modifiers"))::add);
    ((ObjectNode) outer.at("/from_table/subquery")).set("node", rows);
    select.removeAll().setAll(outer);
  }

  private static String listOf(String form, List<String> names) {
    return names.stream().map(form::formatted).collect(joining(", "));
  }

  private static List<JsonNode> starsOf(JsonNode select) {
    return select
        .path("select_list")
        .valueStream()
        .filter(each -> is(each, "STAR") && !each.path("columns").asBoolean(false))
        .toList();
  }

  private static boolean hasExpression(JsonNode select, Predicate<JsonNode> wanted) {
    return Stream.of("select_list", "where_clause", "qualify")
        .anyMatch(part -> contains(select.path(part), wanted));
  }

  /** A subquery's own expressions do not count. */
  private static boolean contains(JsonNode node, Predicate<JsonNode> wanted) {
    return wanted.test(node)
        || (!node.has("select_list")
            && node.valueStream().anyMatch(part -> contains(part, wanted)));
  }

  private static boolean is(JsonNode expression, String kind) {
    return text(expression, "class").equals(kind);
  }

  private static String text(JsonNode node, String field) {
    return node.path(field).isString() ? node.path(field).asString() : "";
  }

  private ObjectNode parseNode(String sql) throws SQLException {
    return (ObjectNode) parse(sql).at("/statements/0/node");
  }

  /** Unlike {@link SqlConnection#parse}, it keeps the empty fields, which the way back needs. */
  private JsonNode parse(String sql) throws SQLException {
    return Json.read(firstValueOf("json_serialize_sql", sql).getBytes(UTF_8), JsonNode.class);
  }

  private String firstValueOf(String function, String argument) throws SQLException {
    return database
        .query("select " + function + "(" + SqlText.literal(argument) + ")")
        .get(0)
        .get(0);
  }
}
