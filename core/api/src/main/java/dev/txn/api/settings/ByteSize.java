package dev.txn.api.settings;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An amount of data, written like {@code 64MiB}. */
public record ByteSize(long bytes) {
  private static final Pattern SYNTAX =
      Pattern.compile(
          "(\\d{1,18}(?:\\.\\d{1,9})?) ?(?:([kmgt])(i?)b|b)?", Pattern.CASE_INSENSITIVE);
  private static final String PREFIXES = "KMGT";

  /** Reads a number with an optional unit. KiB to TiB count in 1024s, and kB to TB in 1000s. */
  public static ByteSize parse(String text) {
    Matcher match = SYNTAX.matcher(text);
    if (!match.matches()) {
      throw new IllegalArgumentException("a size such as 512KiB, 64MiB or 1GiB");
    }
    BigDecimal bytes = new BigDecimal(match.group(1));
    if (match.group(2) != null) {
      int power = PREFIXES.indexOf(match.group(2).toUpperCase(Locale.ROOT)) + 1;
      bytes = bytes.multiply(BigDecimal.valueOf(match.group(3).isEmpty() ? 1000 : 1024).pow(power));
    }
    if (bytes.toBigInteger().bitLength() >= Long.SIZE) {
      throw new IllegalArgumentException("a smaller size");
    }
    return new ByteSize(bytes.longValue());
  }

  /** The size in the largest unit that it fills, to one decimal place. */
  @Override
  public String toString() {
    int power = 0;
    double amount = (double) bytes;
    while (amount >= 1024 && power < PREFIXES.length()) {
      amount /= 1024;
      power++;
    }
    String number = String.format(Locale.ROOT, "%.1f", amount).replace(".0", "");
    return number + (power == 0 ? "B" : PREFIXES.charAt(power - 1) + "iB");
  }
}
