package dev.txn.plugins.files.source;

import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * Identifies the first {@code at} bytes of a file's content, by digests of their beginning and of
 * their end.
 */
public record Fingerprint(long at, String head, String tail) {
  static final int HEAD_BYTES = 1024;
  static final int TAIL_BYTES = 4096;

  /** Whether content that begins with {@code first} could have this fingerprint. */
  public boolean matchesHead(byte[] first) {
    int length = (int) Math.min(at, HEAD_BYTES);
    return first.length >= length && head.equals(digest(Arrays.copyOf(first, length)));
  }

  static String digest(byte[] bytes) {
    try {
      return HexFormat.of().formatHex(MessageDigest.getInstance("SHA-256").digest(bytes), 0, 12);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("this Java has no SHA-256", e);
    }
  }
}
