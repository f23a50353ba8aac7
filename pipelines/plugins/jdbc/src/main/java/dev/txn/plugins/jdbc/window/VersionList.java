package dev.txn.plugins.jdbc.window;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import java.util.stream.IntStream;

/**
 * A list of row versions. A version is the ordinal of a row's cursor, and the hash of its values.
 */
final class VersionList {
  private static final int BITS = 7;
  private static final int MORE = 0x80;
  private static final int MAX_ENCODED_BYTES = 10 + Long.BYTES;
  private long[] pairs = new long[16];
  private int size;

  /** Takes one version. */
  interface Visitor {
    void visit(long ordinal, long hash);
  }

  int size() {
    return size;
  }

  void add(long ordinal, long hash) {
    if (2 * size == pairs.length) {
      pairs = Arrays.copyOf(pairs, 2 * pairs.length);
    }
    pairs[2 * size] = ordinal;
    pairs[2 * size++ + 1] = hash;
  }

  long highestOrdinal() {
    return IntStream.range(0, size).mapToLong(i -> pairs[2 * i]).max().orElse(CursorColumn.LOWEST);
  }

  /** Moves the first versions to a list of their own. */
  VersionList removeFirst(int count) {
    VersionList first = new VersionList();
    first.pairs = Arrays.copyOf(pairs, 2 * Math.max(1, count));
    first.size = count;
    size -= count;
    System.arraycopy(pairs, 2 * count, pairs, 0, 2 * size);
    return first;
  }

  /**
   * Returns Base64 of each ordinal's difference from the one before, as a zigzag varint, followed
   * by the hash.
   */
  String encode() {
    ByteBuffer out = ByteBuffer.allocate(size * MAX_ENCODED_BYTES);
    long before = 0;
    for (int i = 0; i < size; i++) {
      long difference = pairs[2 * i] - before;
      long rest = (difference << 1) ^ (difference >> (Long.SIZE - 1));
      for (; rest >>> BITS != 0; rest >>>= BITS) {
        out.put((byte) (rest | MORE));
      }
      out.put((byte) rest).putLong(pairs[2 * i + 1]);
      before = pairs[2 * i];
    }
    return Base64.getEncoder().encodeToString(Arrays.copyOf(out.array(), out.position()));
  }

  static void decode(String encoded, Visitor visitor) {
    ByteBuffer in = ByteBuffer.wrap(Base64.getDecoder().decode(encoded));
    long ordinal = 0;
    while (in.hasRemaining()) {
      long zigzag = 0;
      for (int shift = 0, next = MORE; (next & MORE) != 0; shift += BITS) {
        next = in.get();
        zigzag |= (long) (next & (MORE - 1)) << shift;
      }
      ordinal += (zigzag >>> 1) ^ -(zigzag & 1);
      visitor.visit(ordinal, in.getLong());
    }
  }
}
