package dev.txn.engine.sql;

import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Answers questions about a SELECT in the tree that DuckDB's json_serialize_sql gives. */
final class SelectTree {
  private SelectTree() {}

  /** ORDER BY ALL leaves no ties. */
  static boolean losesOrder(JsonNode select) {
    return modifierOf(select, "ORDER")
        .map(sort -> nodesIn(sort).noneMatch(each -> is(each, "STAR")))
        .orElseGet(
            () ->
                text(select.path("from_table"), "type").equals("JOIN")
                    || isGrouped(select)
                    || modifierOf(select, "DISTINCT").isPresent()
                    || expressionsOf(select)
                        .anyMatch(
                            each ->
                                is(each, "SUBQUERY")
                                    || (is(each, "WINDOW")
                                        && !(each.path("partitions").isEmpty()
                                            && each.path("orders").isEmpty()))));
  }

  static boolean isGrouped(JsonNode select) {
    return !select.path("group_expressions").isEmpty()
        || !text(select, "aggregate_handling").equals("STANDARD_HANDLING");
  }

  /** DISTINCT ON is not meant: it chooses a row by the ORDER BY. */
  static boolean isDistinct(JsonNode select) {
    return modifierOf(select, "DISTINCT")
        .filter(distinct -> distinct.path("distinct_on_targets").isEmpty())
        .isPresent();
  }

  static Optional<JsonNode> modifierOf(JsonNode node, String kind) {
    return node.path("modifiers")
        .valueStream()
        .filter(each -> text(each, "type").equals(kind + "_MODIFIER"))
        .findFirst();
  }

  /** The expressions of the ORDER BY. A position gives its item of the select list, if it can. */
  static List<JsonNode> sortTermsOf(JsonNode node) {
    JsonNode items = firstSelectOf(node).path("select_list");
    return modifierOf(node, "ORDER").stream()
        .flatMap(sort -> sort.path("orders").valueStream())
        .map(each -> each.path("expression"))
        .map(
            each -> is(each, "CONSTANT") ? items.path(each.at("/literal/text").asInt(0) - 1) : each)
        .toList();
  }

  static List<JsonNode> starsOf(JsonNode select) {
    return select
        .path("select_list")
        .valueStream()
        .filter(each -> is(each, "STAR") && !each.path("columns").asBoolean(false))
        .toList();
  }

  /** The nodes of a SELECT's own clauses, without those of its subqueries. */
  static Stream<JsonNode> expressionsOf(JsonNode select) {
    return select.valueStream().flatMap(SelectTree::nodesIn);
  }

  private static JsonNode firstSelectOf(JsonNode node) {
    JsonNode part = node.at("/children/0");
    return part.isObject() ? firstSelectOf(part) : node;
  }

  private static Stream<JsonNode> nodesIn(JsonNode node) {
    return node.has("modifiers")
        ? Stream.empty()
        : Stream.concat(Stream.of(node), expressionsOf(node));
  }

  static boolean is(JsonNode expression, String kind) {
    return text(expression, "class").equals(kind);
  }

  static String text(JsonNode node, String field) {
    return node.path(field).isString() ? node.path(field).asString() : "";
  }
}
