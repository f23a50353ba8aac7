package dev.txn.plugins.xlsx;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.poi.ss.usermodel.BuiltinFormats;
import org.apache.poi.ss.usermodel.DateUtil;
import org.jspecify.annotations.Nullable;

/**
 * What a cell's number format says about its value. A workbook stores dates and times as numbers of
 * days, and only the format tells them from other numbers. POI's {@code DateUtil.isADateFormat}
 * misses a format with words in it, such as {@code d "de" mmmm}, and does not tell dates from
 * times.
 *
 * @param digits for {@link Kind#FIXED} the decimals shown, and for {@link Kind#ZERO_PADDED} the
 *     width
 */
record CellFormat(Kind kind, int digits) {
  static final CellFormat GENERAL = new CellFormat(Kind.NUMBER, 0);

  /**
   * Excel shows no more digits than this. Further digits in a file are the error of binary
   * fractions.
   */
  private static final MathContext SHOWN = new MathContext(15, RoundingMode.HALF_UP);

  private static final int MAX_CODE_LENGTH = 1000;
  private static final int MAX_NUMBER_LENGTH = 400;
  private static final int MAX_PLAIN_SCALE = 38;
  private static final int MAX_DAYS = 3_000_000;
  private static final long MILLIS_PER_DAY = 86_400_000;

  /** Excel counts 29 February 1900, which never was, and which POI takes for 1 March. */
  private static final int FALSE_LEAP_DAY = 60;

  private static final Pattern LITERAL =
      Pattern.compile("\"[^\"]*\"|[\\\\_*].|\\[(?!(?:h+|m+|s+)])[^\\]]*]|general|g/\\p{L}+");
  private static final Pattern DECIMALS = Pattern.compile("\\.(0+)(?![0#?,e])");

  enum Kind {
    NUMBER,
    FIXED,
    ZERO_PADDED,
    DATE,
    DATE_AND_TIME,
    TIME,
    DURATION
  }

  /** The built-in formats of East Asia and Thailand (ECMA-376 part 1, 18.8.30), which POI lacks. */
  private static final Map<String, Pattern> REGIONAL_IDS =
      Map.of(
          "y", Pattern.compile("2[7-9]|3[01456]|5[0-8]|7[1-4]|81"),
          "h", Pattern.compile("3[23]|7[568]|80"),
          "y h", Pattern.compile("77"),
          "[h]", Pattern.compile("79"));

  /** A format that a workbook uses without defining it. */
  static CellFormat builtIn(int id) {
    return parse(
        REGIONAL_IDS.entrySet().stream()
            .filter(each -> each.getValue().matcher(String.valueOf(id)).matches())
            .map(Map.Entry::getKey)
            .findFirst()
            .or(() -> Optional.ofNullable(BuiltinFormats.getBuiltinFormat(id)))
            .filter(code -> !code.startsWith("reserved"))
            .orElse("General"));
  }

  static CellFormat parse(String code) {
    if (code.length() > 1 && code.length() < MAX_PLAIN_SCALE && code.matches("0+")) {
      return new CellFormat(Kind.ZERO_PADDED, code.length());
    }
    String lower =
        code.substring(0, Math.min(code.length(), MAX_CODE_LENGTH)).toLowerCase(Locale.ROOT);
    String tokens =
        LITERAL.matcher(lower).replaceAll("").split(";", -1)[0].replaceAll("(s]?)[.,]0+", "$1");
    if (hasAny(tokens, "0#?")) {
      Matcher decimals = DECIMALS.matcher(tokens);
      return decimals.find() && !hasAny(tokens, "%")
          ? new CellFormat(Kind.FIXED, decimals.group(1).length())
          : GENERAL;
    } else if (hasAny(tokens, "[")) {
      return new CellFormat(Kind.DURATION, 0);
    } else if (hasAny(tokens, "hs")) {
      return new CellFormat(hasAny(tokens, "yd") ? Kind.DATE_AND_TIME : Kind.TIME, 0);
    }
    return hasAny(tokens, "ymd") ? new CellFormat(Kind.DATE, 0) : GENERAL;
  }

  /** Reads the number that a cell of this format stores. */
  Cell read(String stored, boolean countsFrom1904) {
    BigDecimal value = parseNumber(stored);
    if (value == null) {
      return Cell.bad(stored, "is marked as a number, and is none");
    }
    return switch (kind) {
      case NUMBER, FIXED, ZERO_PADDED -> number(stored, value);
      case DATE, DATE_AND_TIME, TIME, DURATION -> time(stored, value, countsFrom1904);
    };
  }

  /** Reads a date that is stored in ISO 8601, as in strict workbooks. */
  Cell readIso(String stored) {
    String text = stored.replaceFirst("Z$", "").replaceFirst("\\.0*$|(\\.\\d*[1-9])0+$", "$1");
    return Cell.typed(kind == Kind.DATE ? text.replace("T00:00:00", "") : text);
  }

  private Cell number(String stored, BigDecimal value) {
    // A whole number in plain digits may be an identifier that a program wrote, so it keeps them
    // all.
    BigDecimal shown =
        (value.scale() == 0 && !hasAny(stored, "eE") ? value : value.round(SHOWN))
            .stripTrailingZeros();
    if (Math.abs(shown.scale()) > MAX_PLAIN_SCALE) {
      return Cell.number(shown.toString(), shown.toString());
    }
    String text = shown.toPlainString();
    if (kind == Kind.ZERO_PADDED && shown.signum() >= 0 && shown.scale() <= 0) {
      return Cell.typed("0".repeat(Math.max(0, digits - text.length())) + text);
    } else if (kind != Kind.FIXED) {
      return Cell.number(text, text);
    }
    // Decimals beyond those shown come from a calculation, so the column should be guessed as
    // double.
    return Cell.number(
        text,
        shown.scale() > digits
            ? text + "E0"
            : shown.setScale(digits, RoundingMode.UNNECESSARY).toPlainString());
  }

  private Cell time(String stored, BigDecimal value, boolean countsFrom1904) {
    if (Math.abs(value.doubleValue()) > MAX_DAYS) {
      return noDate(stored);
    }
    // Excel keeps times to the millisecond.
    long millis = Math.round(value.doubleValue() * MILLIS_PER_DAY);
    long days = millis / MILLIS_PER_DAY;
    if (kind == Kind.DURATION || (kind == Kind.TIME && (days == 0 || millis < 0))) {
      return Cell.typed((millis < 0 ? "-" : "") + clock(Math.abs(millis)));
    } else if (millis < 0 || (!countsFrom1904 && (days == 0 || days == FALSE_LEAP_DAY))) {
      return noDate(stored);
    }
    LocalDate date = DateUtil.getLocalDateTime((double) days, countsFrom1904).toLocalDate();
    if (date.getYear() > 9999) {
      return noDate(stored);
    }
    long time = millis % MILLIS_PER_DAY;
    return Cell.typed(kind == Kind.DATE && time == 0 ? date.toString() : date + "T" + clock(time));
  }

  private static Cell noDate(String stored) {
    return Cell.bad(
        stored, "is formatted as a date, but its number " + stored + " is no day of the calendar");
  }

  private static String clock(long millis) {
    long hours = millis / 3_600_000;
    String withinHour =
        LocalTime.ofNanoOfDay(millis % 3_600_000 * 1_000_000)
            .format(DateTimeFormatter.ISO_LOCAL_TIME);
    return (hours < 10 ? "0" : "") + hours + withinHour.substring(2);
  }

  private static @Nullable BigDecimal parseNumber(String stored) {
    try {
      BigDecimal value = stored.length() > MAX_NUMBER_LENGTH ? null : new BigDecimal(stored);
      return value == null || Math.abs((long) value.scale()) > 2 * MAX_NUMBER_LENGTH ? null : value;
    } catch (NumberFormatException e) {
      return null;
    }
  }

  private static boolean hasAny(String text, String characters) {
    for (int i = 0; i < characters.length(); i++) {
      if (text.indexOf(characters.charAt(i)) >= 0) {
        return true;
      }
    }
    return false;
  }
}
