package dev.txn.engine.sql;

import static dev.txn.engine.sql.SelectTree.expressionsOf;
import static dev.txn.engine.sql.SelectTree.is;
import static dev.txn.engine.sql.SelectTree.isDistinct;
import static dev.txn.engine.sql.SelectTree.isGrouped;
import static dev.txn.engine.sql.SelectTree.losesOrder;
import static dev.txn.engine.sql.SelectTree.modifierOf;
import static dev.txn.engine.sql.SelectTree.sortTermsOf;
import static dev.txn.engine.sql.SelectTree.starsOf;
import static dev.txn.engine.sql.SelectTree.text;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.txn.api.output.Keying;
import dev.txn.api.sql.SqlText;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.sql.duckdb.SqlConnection;
import dev.txn.engine.support.json.Json;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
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
  private final List<Keying> readers;
  private int places;

  /** {@code sortsItself} is whether the SQL as it is written orders the rows of one key. */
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

  /** {@code readers} has the key of each output that reads the query. */
  RowOrderSql(SqlConnection database, Transform transform, List<Keying> readers) {
    this.readers = readers;
    this.database = database;
    transform.lookups().forEach(lookup -> lookups.add(lookup.name()));
    transform.steps().stream()
        .filter(step -> step.state() != null)
        .map(Query::name)
        .forEach(lookups::add);
  }

  /** A table that is not among the {@code views} counts as being in order. */
  Result rewrite(String sql, Map<String, RowOrder> views) throws SQLException {
    JsonNode tree = parse(sql);
    JsonNode top = tree.at("/statements/0/node");
    boolean sortsItself = sortsWithinKey(top);
    RowOrder order = visit(top, views);
    return new Result(
        places == 0 ? sql : firstValueOf("json_deserialize_sql", Json.text(tree)),
        order,
        sortsItself);
  }

  private RowOrder visit(JsonNode node, Map<String, RowOrder> outer) throws SQLException {
    Map<String, RowOrder> views = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    views.putAll(outer);
    for (JsonNode with : node.at("/cte_map/map")) {
      views.put(text(with, "key"), visit(with.at("/value/query_node"), views));
    }
    boolean sortsItself = sortsWithinKey(node);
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
    for (JsonNode part : node.path("children")) {
      order = order.orWorse(visit(part, views));
    }
    return order;
  }

  private RowOrder visitSelect(ObjectNode select, Map<String, RowOrder> views) throws SQLException {
    List<Slot> tables = tablesIn(new Slot(select, "from_table")).toList();
    IdentityHashMap<Slot, RowOrder> orders = new IdentityHashMap<>();
    for (Slot slot : tables) {
      orders.put(slot, orderOf(slot.table(), views));
    }
    List<Slot> inputs =
        inputsAmong(tables).stream().sorted(Comparator.comparing(orders::get)).toList();
    // The first input decides, and the others break its ties.
    RowOrder order =
        inputs.stream().map(orders::get).anyMatch(RowOrder.LOST::equals)
            ? RowOrder.LOST
            : inputs.stream().findFirst().map(orders::get).orElse(RowOrder.KEPT);
    if (inputs.isEmpty() || !losesOrder(select)) {
      return order;
    } else if (givesOneRow(select)) {
      return RowOrder.KEPT;
    } else if (readsWholeRows(select, inputs)) {
      return RowOrder.LOST;
    }
    Optional<JsonNode> window = windowOverKey(select);
    boolean unitesRows = isGrouped(select) || isDistinct(select);
    sortByPlace(select, inputs, window);
    if (window.isPresent()) {
      return RowOrder.KEPT;
    }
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

  /** The batch or the streams, or else the tables that are made of more than lookups. */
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
            .toList();
  }

  /** The window that sorts the rows of each key, as for a running balance. */
  private Optional<JsonNode> windowOverKey(JsonNode select) {
    return expressionsOf(select)
        .filter(each -> modifierOf(select, "ORDER").isEmpty() && !isDistinct(select))
        .filter(each -> !each.path("orders").isEmpty() && !each.path("partitions").isEmpty())
        .filter(
            each ->
                readers.stream()
                    .anyMatch(
                        key ->
                            each.path("partitions")
                                .valueStream()
                                .allMatch(part -> isIn(key, part))))
        .findFirst();
  }

  /** Whether there is an ORDER BY that has more than any reader's key. */
  private boolean sortsWithinKey(JsonNode node) {
    List<JsonNode> terms = sortTermsOf(node);
    return !terms.isEmpty()
        && readers.stream().allMatch(key -> terms.stream().anyMatch(term -> !isIn(key, term)));
  }

  private static boolean isIn(Keying key, JsonNode expression) {
    JsonNode name = expression.path("column_names");
    return key.isKey(name.path(name.size() - 1).asString(""))
        || key.isKey(text(expression, "alias"));
  }

  /** Whether the SELECT has an aggregate and no groups. Listing the aggregates takes a while. */
  private boolean givesOneRow(JsonNode select) throws SQLException {
    if (isGrouped(select)
        || select
            .path("select_list")
            .valueStream()
            .anyMatch(each -> is(each, "COLUMN_REF") || is(each, "STAR"))) {
      return false;
    }
    List<List<String>> aggregates =
        database.query(
            "select function_name from duckdb_functions() where function_type = 'aggregate'");
    return expressionsOf(select)
        .anyMatch(
            each ->
                is(each, "FUNCTION") && aggregates.contains(List.of(text(each, "function_name"))));
  }

  /** Whether a column more would change a value, as in to_json(batch) or columns(*). */
  private boolean readsWholeRows(JsonNode select, List<Slot> inputs) {
    List<JsonNode> plainStars = starsOf(select);
    Predicate<JsonNode> isOtherStar = each -> is(each, "STAR") && !plainStars.contains(each);
    Predicate<String> isInput =
        name -> !name.isEmpty() && inputs.stream().map(Slot::name).anyMatch(name::equalsIgnoreCase);
    // A subquery can name the rows around it, too.
    return expressionsOf(select).anyMatch(isOtherStar.or(each -> is(each, "POSITIONAL_REFERENCE")))
        || select.findParents("relation_name").stream()
            .anyMatch(isOtherStar.and(star -> isInput.test(text(star, "relation_name"))))
        || select.findValues("column_names").stream()
            .filter(name -> name.size() == 1)
            .anyMatch(
                name ->
                    inputs.stream().anyMatch(input -> isWholeRow(name.path(0).asString(), input)));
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

  private void sortByPlace(ObjectNode select, List<Slot> inputs, Optional<JsonNode> window)
      throws SQLException {
    List<String> numbers = new ArrayList<>();
    for (Slot input : inputs) {
      numbers.add(number(select, input));
    }
    String form = isGrouped(select) ? "max(%s)" : "%s";
    if (isDistinct(select)) {
      groupInPlaceOfDistinct(select, numbers, form);
      form = "max(%s)";
    }
    JsonNode sort = parseNode("from t order by " + listOf(form, numbers)).at("/modifiers/0");
    ArrayNode byPlace = (ArrayNode) sort.path("orders");
    if (window.isPresent()) {
      sortAsWindow(window.get(), byPlace);
    }
    modifierOf(select, "ORDER")
        .ifPresentOrElse(
            own -> ((ArrayNode) own.path("orders")).addAll(byPlace),
            () -> ((ArrayNode) select.path("modifiers")).insert(0, sort));
  }

  /** A frame of rows must break its ties as the result does, or the last row would lack some. */
  private void sortAsWindow(JsonNode window, ArrayNode byPlace) throws SQLException {
    List<JsonNode> orders = window.path("orders").valueStream().toList();
    if (text(window, "end").contains("ROWS")) {
      ((ArrayNode) window.path("orders")).addAll(byPlace);
    }
    for (int i = 0; i < orders.size(); i++) {
      // A bare name would mean an alias of the select list before a column.
      JsonNode wrapped = parseNode("select coalesce(x, x)").at("/select_list/0");
      ((ArrayNode) wrapped.path("children")).removeAll().add(orders.get(i).path("expression"));
      byPlace.insert(i, ((ObjectNode) orders.get(i).deepCopy()).set("expression", wrapped));
    }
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
            "select * exclude (%s) from (select %s) group by all"
                .formatted(listOf("%s", numbers), listOf(form + " as %1$s", numbers)));
    ObjectNode rows = select.deepCopy();
    ((ArrayNode) rows.path("select_list"))
        .addAll((ArrayNode) outer.at("/from_table/subquery/node/select_list"));
    rows.putArray("modifiers");
    select
        .path("modifiers")
        .valueStream()
        .filter(each -> !text(each, "type").startsWith("DISTINCT"))
        .forEach(((ArrayNode) outer.path("modifiers"))::add);
    ((ObjectNode) outer.at("/from_table/subquery")).set("node", rows);
    select.removeAll().setAll(outer);
  }

  private static String listOf(String form, List<String> names) {
    return names.stream().map(form::formatted).collect(joining(", "));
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
