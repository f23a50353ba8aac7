package dev.txn.plugins.formats.json;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;

/**
 * The JSON pointers in the columns' {@code from}, as a tree with a node for each key or index on
 * their way.
 */
final class PointerTree {
  /**
   * How often the keys below a node are reported. They only serve to suggest a name for a misspelt
   * pointer.
   */
  private static final int REPORTED_VISITS = 16;

  private final Map<String, PointerTree> children = new HashMap<>();
  private final String path;
  private JsonRow.Use[] uses = {};

  private int visits;

  PointerTree(String path) {
    this.path = path;
  }

  void add(String pointer, JsonRow.Use use) {
    PointerTree node = this;
    for (JsonPointer rest = JsonPointer.compile(pointer); !rest.matches(); rest = rest.tail()) {
      String below = node.pathOf(rest.getMatchingProperty());
      node =
          node.children.computeIfAbsent(rest.getMatchingProperty(), key -> new PointerTree(below));
    }
    node.uses = use.appendTo(node.uses);
  }

  @Nullable PointerTree child(String key) {
    return children.get(key);
  }

  boolean hasChildren() {
    return !children.isEmpty();
  }

  /** The columns that take the value at this node. */
  JsonRow.Use[] uses() {
    return uses;
  }

  /** The pointer that leads to this node. */
  String path() {
    return path;
  }

  String pathOf(String key) {
    return path + "/" + key.replace("~", "~0").replace("/", "~1");
  }

  /** Counts a visit, and returns whether its keys are to be reported. */
  boolean countVisit() {
    visits = Math.min(visits + 1, REPORTED_VISITS + 1);
    return visits <= REPORTED_VISITS;
  }
}
