package dev.txn.engine.pipeline;

import dev.txn.api.settings.Doc;
import dev.txn.api.settings.SettingException;
import java.time.ZoneId;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Says how values are written in a text: for all columns of an emitter, or for one. A setting that
 * is null is not set.
 */
public record Notation(
    @Doc("The texts that mean NULL, such as `[NA, \"\\\\N\"]`. There are none by default.")
        @Nullable List<String> nulls,
    @Doc("The decimal mark, `.` by default. With `\",\"`, a number that has a point is bad.")
        @Nullable DecimalMark decimal,
    @Doc(
            "The mark that groups thousands: a comma, a point, a space, `'` or `_`. A number that"
                + " has it in the wrong place is bad. A point here makes the comma the decimal"
                + " mark.")
        @Nullable ThousandsMark thousands,
    @Doc(
            "A sign or code to drop before or after a number, such as `$` or `EUR`. With it,"
                + " `(12.00)` is negative.")
        @Nullable String currency,
    @Doc("For `timestamptz`: the time zone of times that have no offset, such as `Europe/Berlin`.")
        @Nullable ZoneId zone,
    @Doc(
            "Which instant a time means if a clock change in `zone` skips or repeats it. By default"
                + " such a time is bad.")
        @Nullable Ambiguous ambiguous,
    @Doc(
            "With `down`, a time loses the digits that its type does not hold. By default such a"
                + " time is bad.")
        @Nullable Round round) {
  public static final Notation PLAIN = new Notation(null, null, null, null, null, null, null);

  /** The two instants that a time at a clock change can mean. */
  public enum Ambiguous {
    EARLIER,
    LATER
  }

  /** What becomes of digits past a type's precision. */
  public enum Round {
    DOWN
  }

  /** A point or a comma. */
  public record DecimalMark(char value) {
    public static DecimalMark parse(String text) {
      if (!text.equals(".") && !text.equals(",")) {
        throw new IllegalArgumentException("\".\" or \",\"");
      }
      return new DecimalMark(text.charAt(0));
    }
  }

  /**
   * A mark between groups of digits. A space stands for any kind of space, and so does an
   * apostrophe for its kinds.
   */
  public record ThousandsMark(char value) {
    public static ThousandsMark parse(String text) {
      String plain = unify(text);
      if (!plain.matches("[,. '_]")) {
        throw new IllegalArgumentException("\",\", \".\", \" \", \"'\" or \"_\"");
      }
      return new ThousandsMark(plain.charAt(0));
    }

    /** Replaces typographic spaces and apostrophes with those of ASCII. */
    public static String unify(String text) {
      return text.replace('\u00A0', ' ')
          .replace('\u202F', ' ')
          .replace('\u2009', ' ')
          .replace('\u2019', '\'');
    }
  }

  public Notation {
    if (thousands != null && decimal != null && thousands.value() == decimal.value()) {
      throw new SettingException(
          "thousands", "\"thousands\" and \"decimal\" are the same mark", "change one of them");
    } else if (currency != null
        && (currency.isBlank()
            || currency.matches("(?s).*[-+()\\d].*")
            || currency.matches("[.,eE]"))) {
      throw new SettingException(
          "currency",
          "\"currency\" could be taken for a part of a number",
          "give a sign or a code, such as $ or EUR");
    } else if (decimal == null
        && thousands != null
        && (thousands.value() == '.' || thousands.value() == ',')) {
      decimal = new DecimalMark(thousands.value() == '.' ? ',' : '.');
    }
  }

  /** Whether numbers are written in any other way than as plain digits with a decimal point. */
  public boolean hasNumberMarks() {
    return thousands != null || currency != null || (decimal != null && decimal.value() != '.');
  }

  /** Fills in what this column does not set from the emitter's settings. */
  public Notation orElse(Notation emitter) {
    boolean takesItsMark =
        decimal != null
            && emitter.thousands != null
            && decimal.value() == emitter.thousands.value();
    return new Notation(
        first(nulls, emitter.nulls),
        first(decimal, emitter.decimal),
        takesItsMark ? thousands : first(thousands, emitter.thousands),
        first(currency, emitter.currency),
        first(zone, emitter.zone),
        first(ambiguous, emitter.ambiguous),
        first(round, emitter.round));
  }

  private static <T> @Nullable T first(@Nullable T own, @Nullable T inherited) {
    return own != null ? own : inherited;
  }
}
