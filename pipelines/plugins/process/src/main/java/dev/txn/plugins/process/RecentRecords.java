package dev.txn.plugins.process;

import static java.util.Objects.requireNonNullElse;

import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Deque;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Recognises the records that a tap gives a second time: those after its last STATE, and those at a
 * bookmark that it reads from inclusively. Their hashes go along with the cursor, as its note.
 */
final class RecentRecords {
  /** The note is part of every transaction's metadata. */
  private static final int MOST = 256;

  private final List<Long> expected = new ArrayList<>();
  private final Deque<Long> last = new ArrayDeque<>();
  private long sinceState;

  RecentRecords(@Nullable String note) {
    for (ByteBuffer hashes =
            ByteBuffer.wrap(Base64.getDecoder().decode(requireNonNullElse(note, "")));
        hashes.hasRemaining(); ) {
      expected.add(hashes.getLong());
    }
  }

  /** Takes note of a record, and says whether an earlier transaction has had it. */
  boolean isRepeat(byte[] record) {
    UUID digest = UUID.nameUUIDFromBytes(record);
    Long hash = digest.getMostSignificantBits() ^ digest.getLeastSignificantBits();
    sinceState++;
    last.add(hash);
    if (last.size() > MOST) {
      last.remove();
    }
    return expected.remove(hash);
  }

  /** A new STATE covers all records so far. */
  void covered() {
    sinceState = 0;
  }

  boolean areTooManyUncovered() {
    return sinceState > MOST;
  }

  /**
   * Without a key, two equal records may be two events. Then only those that are sure to come again
   * are remembered.
   */
  @Nullable String note(boolean recordsHaveKey) {
    long count = areTooManyUncovered() ? 0 : recordsHaveKey ? last.size() : sinceState;
    ByteBuffer hashes = ByteBuffer.allocate((int) count * Long.BYTES);
    last.stream().skip(last.size() - count).forEach(hashes::putLong);
    return count == 0 ? null : Base64.getEncoder().encodeToString(hashes.array());
  }

  boolean isEmpty() {
    return last.isEmpty();
  }
}
