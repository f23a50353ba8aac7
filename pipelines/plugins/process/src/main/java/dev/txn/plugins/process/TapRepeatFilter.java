package dev.txn.plugins.process;

import static dev.txn.plugins.process.TapNote.NONE;
import static java.util.Objects.requireNonNullElse;

import dev.txn.plugins.process.TapNote.Hashes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the records that a tap gives a second time: those after its last STATE, those at a
 * bookmark that it reads from inclusively, and those of a table that it reads again under a new
 * version. Once a key has changed, an older record of it is a change back, and no repeat.
 */
final class TapRepeatFilter {
  /** The note is part of every transaction's metadata. */
  private static final int MOST = 256;

  private final TapNote previous;
  private final List<Hashes> expected = new ArrayList<>();

  /** Remembered records that a later one of their key has replaced. */
  private final Set<Hashes> superseded = new HashSet<>();

  private final Deque<Hashes> last = new ArrayDeque<>();
  private long version;
  private long count;
  private long sinceState;
  private boolean startedOver;
  private boolean sawSuperseded;

  TapRepeatFilter(@Nullable String note) {
    previous = TapNote.decode(requireNonNullElse(note, ""));
    version = previous.version();
    Set<Long> laterKeys = new HashSet<>();
    List<Hashes> records = previous.records();
    for (int age = 0; age < records.size(); age++) {
      Hashes record = records.get(records.size() - 1 - age);
      // Without a key, two equal records may be two events. Only an uncovered one is sure to
      // repeat.
      boolean isLatestOfKey = record.key() != NONE && laterKeys.add(record.key());
      if (isLatestOfKey || age < previous.uncovered()) {
        expected.add(record);
      } else if (record.key() != NONE) {
        superseded.add(record);
      }
    }
  }

  /** Takes note of a record, and says whether an earlier transaction has had it. */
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
    last.add(record);
    if (last.size() > MOST) {
      last.remove();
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

  /** A new STATE covers all records so far. */
  void covered() {
    sinceState = 0;
  }

  /** The tap is back at the STATE that it started from, so it will give all these records again. */
  void uncovered() {
    sinceState = count;
  }

  /** What the tap did that may put records into the outputs twice. Each goes after its name. */
  List<String> warnings() {
    List<String> warnings = new ArrayList<>();
    if (sinceState > MOST) {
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
    if (sinceState > MOST) {
      return new TapNote(List.of(), 0, version, false).encode();
    }
    boolean isWholeVersion = version != NONE && version != previous.version() && count <= MOST;
    boolean keepsCovered = isWholeVersion || last.stream().anyMatch(record -> record.key() != NONE);
    List<Hashes> records = last.stream().skip(keepsCovered ? 0 : last.size() - sinceState).toList();
    return new TapNote(records, (int) sinceState, version, isWholeVersion).encode();
  }

  boolean isEmpty() {
    return last.isEmpty();
  }
}
