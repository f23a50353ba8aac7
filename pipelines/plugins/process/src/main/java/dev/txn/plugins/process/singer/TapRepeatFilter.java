package dev.txn.plugins.process.singer;

import static dev.txn.plugins.process.singer.RecentRecordHashes.NONE;
import static java.util.Objects.requireNonNullElse;

import dev.txn.plugins.process.singer.RecentRecordHashes.Hashes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the records that a Singer tap sends a second time. A tap repeats the records after its
 * last STATE, the records at a bookmark that it reads from inclusively, and a table that it reads
 * again under a new version. Once a key's record has changed, an older record of that key counts as
 * a change back, and not as a repeat.
 */
final class TapRepeatFilter {
  /**
   * The most records to remember. It is small, since the note is part of every transaction's
   * metadata.
   */
  private static final int MAX_REMEMBERED = 256;

  private final RecentRecordHashes previous;
  private final List<Hashes> expected = new ArrayList<>();

  /** The remembered records that a later record with the same key has replaced. */
  private final Set<Hashes> superseded = new HashSet<>();

  private final Deque<Hashes> lastRecords = new ArrayDeque<>();
  private long version;
  private long count;
  private long sinceState;
  private boolean startedOver;
  private boolean sawSuperseded;

  TapRepeatFilter(@Nullable String note) {
    previous = RecentRecordHashes.decode(requireNonNullElse(note, ""));
    version = previous.version();
    Set<Long> laterKeys = new HashSet<>();
    List<Hashes> records = previous.records();
    for (int age = 0; age < records.size(); age++) {
      Hashes record = records.get(records.size() - 1 - age);
      // Without a key, two equal records may be two events. Only a record after the last STATE is
      // sure to be repeated.
      boolean isLatestOfKey = record.key() != NONE && laterKeys.add(record.key());
      if (isLatestOfKey || age < previous.uncovered()) {
        expected.add(record);
      } else if (record.key() != NONE) {
        superseded.add(record);
      }
    }
  }

  /** The hash of the table version that the last transaction saw. */
  long formerVersion() {
    return previous.version();
  }

  /** Remembers a record, and returns whether an earlier transaction already had it. */
  boolean isRepeat(Hashes record, long itsVersion) {
    if (count == 0 && itsVersion != NONE && version != NONE && itsVersion != version) {
      startedOver = true;
      superseded.clear();
      expected.clear();
      if (previous.isWholeVersion()) {
        expected.addAll(previous.records());
      }
    }
    version = itsVersion;
    count++;
    sinceState++;
    lastRecords.add(record);
    if (lastRecords.size() > MAX_REMEMBERED) {
      lastRecords.remove();
    }
    if (expected.remove(record) || expected.remove(new Hashes(NONE, record.content()))) {
      return true;
    }
    sawSuperseded |= superseded.contains(record);
    if (record.key() != NONE) {
      expected.removeIf(older -> older.key() == record.key());
    }
    return false;
  }

  /** Notes that a new STATE covers all records so far. */
  void markAllCovered() {
    sinceState = 0;
  }

  /** Notes that the tap is back at its starting STATE, so it will send all these records again. */
  void markAllUncovered() {
    sinceState = count;
  }

  /**
   * Returns warnings of what the tap did that may put records into the outputs twice. The caller
   * puts the tap's name in front of each warning.
   */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (sinceState > MAX_REMEMBERED) {
      warnings.add(
          "gave no new STATE after its last records, so it may give them again. \"dedupe\" would"
              + " drop those");
    }
    if (startedOver && !previous.isWholeVersion()) {
      warnings.add(
          "gave the whole stream again, under a new version, and its records are delivered again."
              + " \"dedupe\" would drop the unchanged ones, and an output with \"key\" keeps one"
              + " row for each");
    }
    if (sawSuperseded) {
      warnings.add(
          "gave an earlier version of a record again. It is delivered as a change back, though it"
              + " may be a repeat");
    }
    return warnings;
  }

  @Nullable String note() {
    if (sinceState > MAX_REMEMBERED) {
      return new RecentRecordHashes(List.of(), 0, version, false).encode();
    }
    boolean isWholeVersion =
        version != NONE && version != previous.version() && count <= MAX_REMEMBERED;
    boolean keepsCovered =
        isWholeVersion || lastRecords.stream().anyMatch(record -> record.key() != NONE);
    List<Hashes> records =
        lastRecords.stream().skip(keepsCovered ? 0 : lastRecords.size() - sinceState).toList();
    return new RecentRecordHashes(records, (int) sinceState, version, isWholeVersion).encode();
  }

  boolean isEmpty() {
    return lastRecords.isEmpty();
  }
}
