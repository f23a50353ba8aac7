package dev.txn.plugins.process.singer;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Tells what a tap's STATE says about its streams, as far as taps agree on its form. */
record TapBookmarks(JsonNode state) {
  /** Fields of a bookmark that do not limit which records a tap sends. */
  private static final Set<String> NO_POSITION =
      Set.of("version", "initial_full_table_complete", "last_replication_method", "context");

  static TapBookmarks parse(String state) {
    try {
      return new TapBookmarks(TapMessage.JSON.readTree(state));
    } catch (JacksonException | NumberFormatException e) {
      // An initial cursor need not be JSON.
      return new TapBookmarks(MissingNode.getInstance());
    }
  }

  boolean hasBookmarks() {
    return state.has("bookmarks");
  }

  /**
   * Whether the tap stopped within the stream, or has a bookmark that it would go on from. A stream
   * may go by several names.
   */
  boolean hasPositionIn(List<String> names) {
    return names.stream()
        .anyMatch(
            name ->
                state.path("currently_syncing").stringValueOpt().equals(Optional.of(name))
                    || hasPosition(state.path("bookmarks").path(name))
                    || hasPosition(state.path(name)));
  }

  /** Whether the tap has stored this table version, to go on under it. */
  boolean hasVersion(String json) {
    return state.findValues("version").stream()
        .anyMatch(version -> TapMessage.isSameValue(version.toString(), json));
  }

  private static boolean hasPosition(JsonNode bookmark) {
    if (bookmark.isObject()) {
      return bookmark.properties().stream()
          .anyMatch(
              field -> !NO_POSITION.contains(field.getKey()) && hasPosition(field.getValue()));
    }
    return bookmark.isArray()
        ? bookmark.valueStream().anyMatch(TapBookmarks::hasPosition)
        : !bookmark.isNull() && !bookmark.isMissingNode();
  }
}
