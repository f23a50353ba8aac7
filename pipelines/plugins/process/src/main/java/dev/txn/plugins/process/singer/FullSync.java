package dev.txn.plugins.process.singer;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Decides whether what a tap has sent of one stream is the whole table. A wrong yes deletes rows,
 * so every doubt is a no.
 *
 * <p>Database taps close a full sync with ACTIVATE_VERSION under a new version, and keep the
 * version if they resume. Meltano's SDK sends that message before the records, and incremental
 * syncs do so too, under their old version. Most API taps send none, and only their catalog says
 * FULL_TABLE. It says so also of a child stream that has rows only for the parents that have
 * changed.
 */
final class FullSync {
  private final List<String> names;
  private final TapCatalog.Entry catalog;
  private final TapBookmarks start;
  private final long formerVersion;
  private String version = "";
  private boolean hasSeveralVersions;
  private boolean isResumedVersion;
  private boolean isNewVersion;
  private boolean hasBookmarkProperties;
  private boolean hasRecords;
  private boolean isActivated;
  private boolean isActivatedAfterRecords;

  FullSync(String name, TapCatalog.Entry catalog, TapBookmarks start, long formerVersion) {
    this.names = List.of(name, catalog.id());
    this.catalog = catalog;
    this.start = start;
    this.formerVersion = formerVersion;
  }

  /** Takes a message of this stream. */
  void follow(TapMessage message) {
    switch (message.type()) {
      case "SCHEMA" ->
          hasBookmarkProperties =
              message.tree("bookmark_properties").valueStream().anyMatch(JsonNode::isString);
      case "RECORD" -> {
        followVersion(message);
        hasRecords = true;
        isActivatedAfterRecords = false;
      }
      default -> {
        followVersion(message);
        isActivated = true;
        isActivatedAfterRecords = hasRecords;
      }
    }
  }

  /** The hash of the table version, or {@link RecentRecordHashes#NONE}. */
  long versionHash() {
    return version.isEmpty()
        ? RecentRecordHashes.NONE
        : RecentRecordHashes.hash(version.getBytes(UTF_8));
  }

  /** Whether the catalog or the SCHEMA says that the tap sends only what has changed. */
  boolean isIncremental() {
    return catalog.method().isEmpty() ? hasBookmarkProperties : !catalog.isFullTable();
  }

  /** Whether the messages so far may be the beginning of a whole table. */
  boolean isPossible() {
    return !isIncremental() && (catalog.isFullTable() || isNewVersion);
  }

  /**
   * Whether the tap has confirmed the end of a whole table, so that no later message of another
   * stream can change that.
   */
  boolean isClosed() {
    return !isIncremental() && isActivatedAfterRecords && isNewVersion && !hasSeveralVersions;
  }

  /** Whether the tap calls this a full sync, which it may yet have resumed or left unfinished. */
  boolean isClaimed() {
    return !isIncremental()
        && (catalog.isFullTable() || isActivatedAfterRecords || (isActivated && isNewVersion));
  }

  boolean hasPositionIn(TapBookmarks state) {
    return state.hasPositionIn(names);
  }

  /**
   * Says why a sync that {@link #isClaimed} may lack rows, once the tap has exited; empty if it is
   * whole.
   */
  Optional<String> findDoubt(TapBookmarks end, boolean isChild) {
    if (isClosed()) {
      return Optional.empty();
    } else if (isChild || catalog.hasIncrementalParent()) {
      return Optional.of(
          "it seems to have rows only for the changed rows of an incremental stream");
    } else if (isResumedVersion
        || hasPositionIn(start)
        || !(isNewVersion || catalog.isFullTable())) {
      return Optional.of("it went on from an earlier sync");
    } else if (hasPositionIn(end) || hasSeveralVersions || (!version.isEmpty() && !isActivated)) {
      return Optional.of("it did not finish the sync");
    }
    return hasRecords || isActivated ? Optional.empty() : Optional.of("it sent no record");
  }

  private void followVersion(TapMessage message) {
    String its = message.has("version") ? new String(message.json("version"), UTF_8) : version;
    if (!its.equals(version)) {
      hasSeveralVersions |= hasRecords && !version.isEmpty();
      version = its;
      isResumedVersion = start.hasVersion(version);
      isNewVersion = !isResumedVersion && versionHash() != formerVersion;
    }
  }
}
