package dev.txn.plugins.process.singer;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/** Tells what a tap's catalog says about its streams. */
record TapCatalog(List<JsonNode> entries) {
  /**
   * What the catalog says about one stream. {@code method} is empty if it names no replication
   * method.
   */
  record Entry(String id, String method, boolean hasIncrementalParent, boolean isDeselected) {
    boolean isFullTable() {
      return method.equals("FULL_TABLE");
    }
  }

  static TapCatalog read(@Nullable Path file) {
    try {
      return new TapCatalog(
          file == null
              ? List.of()
              : TapMessage.JSON
                  .readTree(Files.readAllBytes(file))
                  .path("streams")
                  .valueStream()
                  .toList());
    } catch (IOException | JacksonException e) {
      throw new TxnException(
          ErrorCode.PROGRAM_NOT_STARTED,
          "the catalog " + file + " cannot be read as JSON",
          "write it with the tap's --discover. Relative paths start at the pipeline file's folder",
          e);
    }
  }

  /**
   * Looks a stream up by the name in its messages, which is its id for some taps, and its name or
   * alias for others.
   */
  Entry find(String name) {
    JsonNode entry =
        Stream.of("tap_stream_id", "stream_alias", "stream")
            .flatMap(field -> findBy(field, name).stream())
            .findFirst()
            .orElse(MissingNode.getInstance());
    return new Entry(
        entry.path("tap_stream_id").asString(name),
        methodOf(entry),
        hasIncrementalParent(entry),
        !metadataOf(entry).path("selected").asBoolean(true));
  }

  private boolean hasIncrementalParent(JsonNode entry) {
    return Stream.iterate(
            parentOf(entry), Optional::isPresent, parent -> parent.flatMap(this::parentOf))
        .limit(entries.size())
        .anyMatch(parent -> !methodOf(parent.orElseThrow()).equals("FULL_TABLE"));
  }

  private Optional<JsonNode> parentOf(JsonNode entry) {
    return metadataOf(entry)
        .path("parent-tap-stream-id")
        .stringValueOpt()
        .flatMap(id -> findBy("tap_stream_id", id));
  }

  private Optional<JsonNode> findBy(String field, String name) {
    return entries.stream()
        .filter(entry -> entry.path(field).stringValueOpt().equals(Optional.of(name)))
        .findFirst();
  }

  /**
   * A method that the tap forces wins over the user's choice, and that over the field of older
   * catalogs.
   */
  private static String methodOf(JsonNode entry) {
    JsonNode forced = metadataOf(entry).path("forced-replication-method");
    return Stream.of(
            forced,
            forced.path("replication-method"),
            metadataOf(entry).path("replication-method"),
            entry.path("replication_method"))
        .flatMap(method -> method.stringValueOpt().stream())
        .findFirst()
        .orElse("")
        .toUpperCase(Locale.ROOT);
  }

  private static JsonNode metadataOf(JsonNode entry) {
    return entry
        .path("metadata")
        .valueStream()
        .filter(each -> each.path("breadcrumb").isEmpty())
        .map(each -> each.path("metadata"))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }
}
