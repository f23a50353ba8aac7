package dev.txn.engine.rows.values;

import java.util.HexFormat;

/**
 * Reads a UUID: 32 hex digits, with all of its four hyphens or with none, and perhaps in braces.
 */
public final class UuidParser {
  public static final int DIGITS = 32;
  private static final int HYPHENS = 4;

  /**
   * Each hex digit in lower case, and 0 for other bytes. Random digits defeat branch prediction.
   */
  private static final byte[] LOWER_DIGITS = new byte[256];

  static {
    for (int each = 0; each < LOWER_DIGITS.length; each++) {
      LOWER_DIGITS[each] = (byte) (HexFormat.isHexDigit(each) ? each | 0x20 : 0);
    }
  }

  private UuidParser() {}

  /** Puts the {@link #DIGITS} digits into {@code digits}, in lower case. */
  public static void read(byte[] text, int from, int to, byte[] digits) throws BadValueException {
    int braces = to - from > 1 && text[from] == '{' && text[to - 1] == '}' ? 1 : 0;
    int length = to - from - 2 * braces;
    require(length == DIGITS || length == DIGITS + HYPHENS);
    int at = from + braces;
    for (int i = 0; i < DIGITS; i++) {
      if (length > DIGITS && (i == 8 || i == 12 || i == 16 || i == 20)) {
        require(text[at++] == '-');
      }
      digits[i] = LOWER_DIGITS[text[at++] & 0xFF];
      require(digits[i] != 0);
    }
  }

  private static void require(boolean wellFormed) throws BadValueException {
    if (!wellFormed) {
      throw new BadValueException("is not a UUID, which has 32 hex digits");
    }
  }
}
