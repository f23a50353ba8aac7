package dev.txn.plugins.jdbc.window;

import dev.txn.plugins.jdbc.snapshot.RowScan;
import dev.txn.plugins.jdbc.snapshot.SourceTable;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.List;

/**
 * Hashes some columns of a row to 64 bits. If the table has a key, the upper half depends only on
 * the key, so a row can still be recognized after its other columns have changed their form. States
 * hold these hashes, so the function must never change.
 */
public final class RowHasher {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);
  private static final long KEY_BITS = 0xFFFFFFFF00000000L;
  private final int[] key;
  private final int[] content;
  private final long mask;

  private RowHasher(SourceTable table, List<String> key, List<String> content, long mask) {
    this.key = key.stream().mapToInt(table.columnNames()::indexOf).toArray();
    this.content = content.stream().mapToInt(table.columnNames()::indexOf).toArray();
    this.mask = mask;
  }

  public static RowHasher of(SourceTable table, List<String> key, List<String> columns) {
    return new RowHasher(table, key, columns, -1);
  }

  /** Gives only the bits that depend on the key, which are none if the key is empty. */
  public static RowHasher ofKey(SourceTable table, List<String> key) {
    return new RowHasher(table, key, List.of(), key.isEmpty() ? 0 : KEY_BITS);
  }

  /** The bits that this hasher gives. The others are 0. */
  long mask() {
    return mask;
  }

  public long hash(RowScan row) {
    long ofContent = hash(row, content);
    return mask
        & (key.length == 0 ? ofContent : (hash(row, key) & KEY_BITS) | (ofContent & ~KEY_BITS));
  }

  /**
   * Returns a number that stands for the row in metadata: its key if that is a whole number, which
   * takes less space.
   */
  long rowId(RowScan row) {
    if (key.length == 1 && !row.isNull(key[0])) {
      long number = CursorColumn.digits(row.bytes(), row.start(key[0]), row.end(key[0]));
      if (number >= 0 && (number == 0 || row.bytes()[row.start(key[0])] != '0')) {
        return number;
      }
    }
    return hash(row, key.length == 0 ? content : key);
  }

  /**
   * The finalizer of SplitMix64, in which each bit of the input changes about half of the output.
   */
  static long mix(long value) {
    long mixed = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
    mixed = (mixed ^ (mixed >>> 27)) * 0x94D049BB133111EBL;
    return mixed ^ (mixed >>> 31);
  }

  private static long hash(RowScan row, int[] columns) {
    byte[] bytes = row.bytes();
    long hash = 0x9E3779B97F4A7C15L;
    for (int column : columns) {
      if (row.isNull(column)) {
        hash = mix(hash - 1);
        continue;
      }
      int at = row.start(column);
      int end = row.end(column);
      hash = mix(hash + end - at);
      for (; at + Long.BYTES <= end; at += Long.BYTES) {
        hash = mix(hash ^ (long) WORDS.get(bytes, at));
      }
      long rest = 0;
      for (; at < end; at++) {
        rest = (rest << Byte.SIZE) | (bytes[at] & 0xFF);
      }
      hash = mix(hash ^ rest);
    }
    return hash;
  }
}
