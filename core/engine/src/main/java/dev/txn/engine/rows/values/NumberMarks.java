package dev.txn.engine.rows.values;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNullElse;

import dev.txn.engine.pipeline.Notation;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Rewrites a number that has a decimal comma, grouped thousands or a currency as plain digits. */
public final class NumberMarks {
  private static final int MAX_LENGTH = 1100;
  private static final Pattern SIGNED =
      Pattern.compile(
          "(?s)(?<open>\\( *)?(?<sign>[-+])? *(?<body>.*?) *(?<minus>-)?(?<close> *\\))?");

  /**
   * Groups of three, or of two before the last as in India. A grouped number does not start with a
   * zero.
   */
  private static final String GROUPS =
      "[1-9]\\d{0,2}(?:%1$s\\d{3})+|[1-9]\\d?(?:%1$s\\d\\d)+%1$s\\d{3}";

  private final char decimal;
  private final @Nullable String currency;
  private final String thousands;
  private final Pattern grouped;

  public NumberMarks(Notation notation) {
    this.decimal = notation.decimal() == null ? '.' : notation.decimal().value();
    this.currency =
        notation.currency() == null
            ? null
            : Notation.ThousandsMark.unify(notation.currency()).strip();
    this.thousands =
        notation.thousands() == null ? "" : String.valueOf(notation.thousands().value());
    this.grouped = Pattern.compile(GROUPS.formatted(Pattern.quote(thousands)));
  }

  /**
   * Returns the number as {@link NumberParser} reads it. Text that is no number at all may be
   * returned, for that parser to refuse.
   */
  public String toPlain(String written) throws BadValueException {
    if (written.length() > MAX_LENGTH) {
      throw new BadValueException("is too long for a number");
    } else if (currency == null && thousands.isEmpty()) {
      return withDecimalPoint(written);
    }
    Matcher parts =
        SIGNED.matcher(
            withoutCurrency(Notation.ThousandsMark.unify(written).replace('\u2212', '-')).strip());
    verify(parts.matches(), "a text has no parts");
    boolean isInBrackets = parts.group("open") != null;
    long signs =
        Stream.of("open", "sign", "minus").map(parts::group).filter(Objects::nonNull).count();
    if (signs > 1
        || isInBrackets != (parts.group("close") != null)
        || parts.group("body").matches("(?s)[-+].*")) {
      throw new BadValueException("is not a number");
    } else if (isInBrackets && currency == null) {
      throw new BadValueException(
          "is in brackets, which mean a negative amount only if \"currency\" is set");
    }
    return (signs == 0 ? "" : requireNonNullElse(parts.group("sign"), "-"))
        + withDecimalPoint(withoutThousands(parts.group("body")));
  }

  /**
   * Names the setting that would let this value be read as a number, for the end of a message; or
   * returns nothing.
   */
  public static String hintFor(String value) {
    String text = Notation.ThousandsMark.unify(value).strip();
    if (text.matches(".*\\d.*")
        && text.matches(".*\\p{Sc}.*|\\(.*\\)|[A-Z]{3} ?[-\\d].*|.*\\d ?[A-Z]{3}")) {
      return "; for an amount of money, set \"currency\" to its sign or code, and \"thousands\" if"
          + " it has groups";
    } else if (text.matches("[-+]?[1-9]\\d{0,2},\\d{3}")) {
      return "; set thousands: \",\" if the comma groups thousands, or for a decimal comma in CSV,"
          + " set decimal: \",\"";
    }
    Matcher groups =
        Pattern.compile("[-+]?[1-9]\\d{0,2}([,. '_])(?:\\d{2,3}\\1)*\\d{3}(?:[.,]\\d+)?")
            .matcher(text);
    if (groups.matches()) {
      return "; if it has grouped thousands, set thousands: \""
          + groups.group(1)
          + "\""
          + (text.matches(".*[ '_]\\d+,\\d+") ? " and decimal: \",\"" : "");
    }
    return text.matches("[-+]?\\d[\\d.]*,\\d+")
        ? "; for a decimal comma in CSV, set decimal: \",\""
        : "";
  }

  private String withoutCurrency(String text) {
    int at = currency == null ? -1 : text.indexOf(currency);
    if (currency == null || at < 0) {
      return text;
    }
    String before = text.substring(0, at);
    String after = text.substring(at + currency.length());
    return hasDigit(before) && hasDigit(after) ? text : before + after;
  }

  private String withoutThousands(String body) throws BadValueException {
    if (thousands.isEmpty() || !body.contains(thousands) || !hasDigit(body)) {
      return body;
    }
    int end = body.indexOf(decimal) < 0 ? body.length() : body.indexOf(decimal);
    if (!grouped.matcher(body).region(0, end).matches() || body.indexOf(thousands, end) >= 0) {
      throw new BadValueException(
          "is not a number whose thousands are grouped by \"" + thousands + "\"");
    }
    return body.replace(thousands, "");
  }

  private String withDecimalPoint(String number) throws BadValueException {
    if (decimal == ',' && number.contains(".")) {
      throw new BadValueException("has a point in it, but \"decimal\" is a comma");
    }
    return number.replace(decimal, '.');
  }

  private static boolean hasDigit(String text) {
    return text.chars().anyMatch(Character::isDigit);
  }
}
