package dev.txn.plugins.files.tail;

import java.util.Comparator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A log file's name, parsed for the signs of rotation. The name decides the order of files, which
 * of them are finished, and which files with the same beginning belong together.
 *
 * @param family the name without number, date and compression, which all generations share
 * @param date empty if the name has none
 * @param number as in {@code app.log.2}; -1 if the name has none
 */
record LogName(String family, String date, int number, boolean compressed) {
  private static final Pattern COMPRESSED_SUFFIX = Pattern.compile("(?i)\\.(gz|zst|bz2|xz)$");
  private static final Pattern NUMBER = Pattern.compile("\\.(\\d{1,3})$");
  private static final Pattern DATE =
      Pattern.compile("[-._]?((?:19|20)\\d\\d[-_.]?\\d\\d[-_.]?\\d\\d(?:[-_T.:]?\\d)*)(?=[^/]*$)");
  private static final Pattern DIGITS = Pattern.compile("\\d+");

  static LogName of(String name) {
    String rest = COMPRESSED_SUFFIX.matcher(name).replaceFirst("");
    boolean packed = rest.length() < name.length();
    Matcher number = NUMBER.matcher(rest);
    Matcher date = DATE.matcher(rest);
    if (date.find()) {
      // Padded, so that 2026-01-31.10 sorts after 2026-01-31.9.
      return new LogName(
          date.replaceFirst(""),
          DIGITS
              .matcher(date.group(1))
              .replaceAll(
                  digits -> "0".repeat(Math.max(0, 20 - digits.group().length())) + digits.group()),
          -1,
          packed);
    }
    return number.find()
        ? new LogName(
            rest.substring(0, number.start()), "", Integer.parseInt(number.group(1)), packed)
        : new LogName(rest, "", -1, packed);
  }

  /**
   * Whether the name has no date, number or compression, like a file that a program is writing to.
   * A dated file may be written to as well.
   */
  boolean hasNoRotationSuffix() {
    return date.isEmpty() && number < 0 && !compressed;
  }

  /**
   * Whether {@code original} is a name without date, number or compression, and {@code copy} is
   * that name with something added, as app.log.1, app.1.log and app.log.bak are to app.log.
   */
  static boolean mayNameACopy(String copy, String original) {
    String longer = copy.substring(copy.lastIndexOf('/') + 1);
    String shorter = original.substring(original.lastIndexOf('/') + 1);
    String stem =
        shorter.indexOf('.') > 0 ? shorter.substring(0, shorter.lastIndexOf('.')) : shorter;
    return longer.length() > shorter.length()
        && longer.startsWith(stem)
        && !Character.isLetterOrDigit(longer.charAt(stem.length()))
        && of(original).hasNoRotationSuffix();
  }

  /**
   * Whether both names have dates and these differ. A date with a counter added counts as the same
   * date.
   */
  boolean hasOtherDateThan(LogName other) {
    return !date.startsWith(other.date) && !other.date.startsWith(date);
  }

  /** The sort key of the date. A date with a counter sorts before the same date without one. */
  String dateSortKey() {
    return date + "~";
  }

  /** Whether this name is {@code other} with a compression extension added. */
  boolean isCompressedFormOf(LogName other) {
    return compressed && new LogName(family, date, number, false).equals(other);
  }

  /** The order within a family. With logrotate, and most others, a higher number is older. */
  static Comparator<LogName> oldestFirst(boolean numbersRise) {
    return Comparator.comparing((LogName name) -> name.date.isEmpty() && name.number < 0)
        .thenComparing(LogName::dateSortKey)
        .thenComparingInt(name -> numbersRise ? name.number : -name.number)
        .thenComparing(name -> !name.compressed);
  }
}
