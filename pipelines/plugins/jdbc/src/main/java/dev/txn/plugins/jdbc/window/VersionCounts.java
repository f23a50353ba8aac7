package dev.txn.plugins.jdbc.window;

import java.util.BitSet;

/**
 * Counts row versions, in a hash table of fixed size. A table with no key can hold a version twice.
 */
final class VersionCounts {
  private final long[] ordinals;
  private final long[] hashes;
  private final int[] counts;
  private final BitSet isUsed = new BitSet();

  VersionCounts(int mostVersions) {
    int slots = mostVersions + mostVersions / 2 + 1;
    ordinals = new long[slots];
    hashes = new long[slots];
    counts = new int[slots];
  }

  void add(long ordinal, long hash, int count) {
    int slot = slotOf(ordinal, hash);
    isUsed.set(slot);
    ordinals[slot] = ordinal;
    hashes[slot] = hash;
    counts[slot] += count;
  }

  /** Removes a version once, and returns whether it was there. */
  boolean take(long ordinal, long hash) {
    int slot = slotOf(ordinal, hash);
    if (counts[slot] <= 0) {
      return false;
    }
    counts[slot]--;
    return true;
  }

  /** Returns the versions that were not taken, from an ordinal on. */
  VersionList remainingFrom(long floor) {
    VersionList remaining = new VersionList();
    for (int slot = 0; slot < counts.length; slot++) {
      for (int i = 0; ordinals[slot] >= floor && i < counts[slot]; i++) {
        remaining.add(ordinals[slot], hashes[slot]);
      }
    }
    return remaining;
  }

  private int slotOf(long ordinal, long hash) {
    int slot = Math.floorMod(RowHasher.mix(RowHasher.mix(ordinal) ^ hash), counts.length);
    while (isUsed.get(slot) && (ordinals[slot] != ordinal || hashes[slot] != hash)) {
      slot = slot + 1 == counts.length ? 0 : slot + 1;
    }
    return slot;
  }
}
