package dev.txn.plugins.files.compression;

import dev.txn.api.source.DamagedInput;

/**
 * Limits how many times larger an input may become when it is unpacked.
 *
 * @param times the setting {@code max_expansion}
 * @param soFar how many times the bytes have grown already, as a member has when it leaves its zip
 */
public record ExpansionLimit(int times, double soFar) {
  public ExpansionLimit(int times) {
    this(times, 1);
  }

  /** Throws if {@code packed} bytes may not become {@code unpacked} bytes. */
  public void check(String name, long packed, long unpacked) {
    if (unpacked * soFar > (double) packed * times) {
      throw new DamagedInput(
          name,
          "unpacks to more than " + times + " times its size",
          "if you trust the file, raise \"max_expansion\" in the coordinator",
          null);
    }
  }

  /** The limit that is left for bytes that have grown from {@code packed} to {@code unpacked}. */
  public ExpansionLimit after(long packed, long unpacked) {
    return new ExpansionLimit(times, soFar * unpacked / Math.max(1, packed));
  }
}
