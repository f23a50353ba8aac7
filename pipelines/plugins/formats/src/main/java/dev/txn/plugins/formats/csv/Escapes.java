package dev.txn.plugins.formats.csv;

import java.util.Arrays;

/**
 * Decodes the doubled quotes and the escapes in a field. A backslash works as in the text dumps of
 * PostgreSQL and MySQL. Any other escape only makes the next character plain.
 */
final class Escapes {
  private static final String LETTERS = "bfnrtvZ";
  private static final String CONTROLS = "\b\f\n\r\t\013\032";

  private Escapes() {}

  /**
   * Decodes the bytes from {@code from} up to {@code to}.
   *
   * @param quote the character that is doubled in them, or {@link CsvSyntax#NONE}
   */
  static byte[] decode(byte[] bytes, int from, int to, int escape, int quote) {
    byte[] text = new byte[to - from];
    int length = 0;
    for (int at = from; at < to; ) {
      int next = bytes[at++];
      if (next == quote || (next == escape && escape != '\\')) {
        next = bytes[at++];
      } else if (next == escape) {
        boolean isHex = bytes[at] == 'x';
        int radix = isHex ? 16 : 8;
        int digits = isHex ? at + 1 : at;
        int end = digits;
        for (next = 0;
            end < Math.min(to, at + 3) && Character.digit(bytes[end], radix) >= 0;
            end++) {
          next = next * radix + Character.digit(bytes[end], radix);
        }
        if (end > digits) {
          at = end;
        } else {
          next = controlOrSame(bytes[at++]);
        }
      }
      text[length++] = (byte) next;
    }
    return length == text.length ? text : Arrays.copyOf(text, length);
  }

  private static int controlOrSame(byte letter) {
    int index = LETTERS.indexOf(letter);
    return index < 0 ? letter : CONTROLS.charAt(index);
  }
}
