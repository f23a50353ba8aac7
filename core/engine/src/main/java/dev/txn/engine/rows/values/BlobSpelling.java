package dev.txn.engine.rows.values;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The ways in which text can spell bytes, which a blob column's {@code format} names. Each reads a
 * value into hex digits, since DuckDB's vectors take no bytes from Java.
 */
public enum BlobSpelling {
  /** Two digits for each byte, perhaps after {@code \x} as in PostgreSQL, or after {@code 0x}. */
  HEX,
  BASE64,
  /** As txn and DuckDB write it: printable ASCII, and {@code \xFF} for any other byte. */
  ESCAPED;

  private static final byte[] DIGITS = "0123456789abcdef".getBytes(US_ASCII);
  private static final int ESCAPE_LENGTH = 4;

  public static Optional<BlobSpelling> named(String format) {
    return Stream.of(values())
        .filter(each -> each.name().toLowerCase(Locale.ROOT).equals(format))
        .findFirst();
  }

  /**
   * Reads a value of a column that has no format. It is escaped, or else hex after {@code \x}. A
   * value that could be either is refused.
   */
  public static byte[] readUndeclared(byte[] text, int from, int to) throws BadValueException {
    if (!hasHexPrefix(text, from, to) || !isHex(text, from + 2, to)) {
      return ESCAPED.read(text, from, to);
    } else if (to - from > ESCAPE_LENGTH) {
      throw new BadValueException(
          "could be hex digits, or one escaped byte and then text; set \"format\" to hex or"
              + " escaped");
    }
    return HEX.read(text, from, to);
  }

  /** Whether the text starts as the bytes from a typed source do. */
  public static boolean hasHexPrefix(byte[] text, int from, int to) {
    return to - from >= 2 && text[from] == '\\' && text[from + 1] == 'x';
  }

  /** Returns two lower-case hex digits for each byte. */
  public byte[] read(byte[] text, int from, int to) throws BadValueException {
    return switch (this) {
      case HEX -> readHex(text, from, to);
      case BASE64 -> readBase64(text, from, to);
      case ESCAPED -> readEscaped(text, from, to);
    };
  }

  private static byte[] readHex(byte[] text, int from, int to) throws BadValueException {
    boolean hasPrefix =
        to - from >= 2 && text[from + 1] == 'x' && (text[from] == '\\' || text[from] == '0');
    int start = hasPrefix ? from + 2 : from;
    if (!isHex(text, start, to)) {
      throw new BadValueException("is not hex with two digits for each byte");
    }
    byte[] hex = new byte[to - start];
    for (int i = 0; i < hex.length; i++) {
      hex[i] = lowerCase(text[start + i]);
    }
    return hex;
  }

  private static byte[] readBase64(byte[] text, int from, int to) throws BadValueException {
    String written =
        new String(text, from, to - from, ISO_8859_1)
            .replace('-', '+')
            .replace('_', '/')
            .replace("\r", "")
            .replace("\n", "");
    try {
      byte[] bytes = Base64.getDecoder().decode(written);
      // The decoder drops spare bits in the last digit, which only a value that was cut short has.
      if (written.startsWith(Base64.getEncoder().withoutPadding().encodeToString(bytes))) {
        return HexFormat.of().formatHex(bytes).getBytes(US_ASCII);
      }
    } catch (IllegalArgumentException e) {
      throw new BadValueException("is not base64");
    }
    throw new BadValueException("is base64 that ends in the middle of a byte");
  }

  private static byte[] readEscaped(byte[] text, int from, int to) throws BadValueException {
    byte[] hex = new byte[2 * (to - from)];
    int length = 0;
    int at = from;
    while (at < to) {
      if (to - at >= ESCAPE_LENGTH
          && hasHexPrefix(text, at, to)
          && isHex(text, at + 2, at + ESCAPE_LENGTH)) {
        hex[length++] = lowerCase(text[at + 2]);
        hex[length++] = lowerCase(text[at + 3]);
        at += ESCAPE_LENGTH;
      } else if (text[at] >= 0 && text[at] != '\\') {
        hex[length++] = DIGITS[text[at] >> 4];
        hex[length++] = DIGITS[text[at] & 0xF];
        at++;
      } else {
        throw new BadValueException(
            "is not ASCII with \\xFF for each other byte; \"format\" can also be hex or base64");
      }
    }
    return Arrays.copyOf(hex, length);
  }

  private static boolean isHex(byte[] text, int from, int to) {
    for (int at = from; at < to; at++) {
      if (!HexFormat.isHexDigit(text[at])) {
        return false;
      }
    }
    return (to - from) % 2 == 0;
  }

  private static byte lowerCase(byte hexDigit) {
    return (byte) (hexDigit | 0x20);
  }
}
