package dev.txn.plugins.jdbc.types;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/** Reads and writes numbers and bytes in the text notation that txn uses for every database. */
public final class ValueText {
  private static final Pattern NUMBER =
      Pattern.compile("-?\\d{1,400}(\\.\\d{1,400})?([eE][-+]?\\d{1,3})?");

  /** Matches any text that a database would read as a number. */
  public static final Pattern LOOSE_NUMBER =
      Pattern.compile("\\s*+[-+]?(\\d++\\.?\\d*+|\\.\\d++)([eE][-+]?\\d++)?\\s*+");

  private static final Pattern NEGATIVE_ZERO = Pattern.compile("-0*\\.?0*([eE][-+]?\\d+)?");

  /** Any decimal with this many digits can be recovered from its nearest double. */
  private static final MathContext DIGITS_OF_DOUBLE = new MathContext(15);

  private ValueText() {}

  public static String hex(byte[] bytes) {
    return "\\x" + HexFormat.of().formatHex(bytes);
  }

  /** Empty unless the text is a finite number of a sane length. */
  public static Optional<BigDecimal> parseNumber(String text) {
    return NUMBER.matcher(text).matches() ? Optional.of(new BigDecimal(text)) : Optional.empty();
  }

  public static boolean isNegativeZero(String text) {
    return text.startsWith("-") && NEGATIVE_ZERO.matcher(text).matches();
  }

  /**
   * Whether the number survives conversion to a double and back. The second comparison is needed
   * since Java 17 prints some doubles with one digit too many.
   */
  static boolean fitsDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    return Double.isFinite(nearest)
        && (BigDecimal.valueOf(nearest).compareTo(number) == 0
            || new BigDecimal(nearest).round(DIGITS_OF_DOUBLE).compareTo(number) == 0);
  }
}
