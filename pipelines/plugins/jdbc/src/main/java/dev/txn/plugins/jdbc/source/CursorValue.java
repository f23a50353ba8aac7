package dev.txn.plugins.jdbc.source;

import static java.util.Objects.requireNonNullElse;

import dev.txn.plugins.jdbc.types.ValueText;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A value of the cursor column, converted to a number that sorts in the same order.
 *
 * @param ordinal the number itself; for a time, the seconds since 1970, in UTC if the time has an
 *     offset and otherwise in its own local time
 */
record CursorValue(BigDecimal ordinal, Form form) {
  private static final Pattern TIME =
      Pattern.compile(
          "(\\d{4})-(\\d\\d)-(\\d\\d)(?:[T ](\\d\\d):(\\d\\d)(?::(\\d\\d(?:\\.\\d{1,9})?))?"
              + " ?(Z|[-+]\\d\\d(?::?\\d\\d)?)?)?");

  /** The most that any time zone is behind UTC. */
  private static final Duration MAX_BEHIND_UTC = Duration.ofHours(12);

  enum Form {
    NUMBER,
    DATE,
    CLOCK,
    INSTANT
  }

  /** Empty if the text is neither a number nor a time. */
  static Optional<CursorValue> of(String text) {
    Matcher time = TIME.matcher(text);
    if (!time.matches()) {
      return ValueText.parseNumber(text).map(number -> new CursorValue(number, Form.NUMBER));
    }
    try {
      long seconds =
          LocalDateTime.of(
                  number(time, 1),
                  number(time, 2),
                  number(time, 3),
                  number(time, 4),
                  number(time, 5))
              .toEpochSecond(ZoneOffset.of(requireNonNullElse(time.group(7), "Z")));
      return Optional.of(
          new CursorValue(
              BigDecimal.valueOf(seconds)
                  .add(new BigDecimal(requireNonNullElse(time.group(6), "0"))),
              formOf(time)));
    } catch (DateTimeException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the ordinal below which no row can still commit, given that this value is the highest
   * time in the table. The time is capped at the present, so that a row dated in the future cannot
   * raise the result.
   */
  BigDecimal settledBelow(Instant now, Duration late, @Nullable ZoneId zone) {
    long localBehind =
        zone == null
            ? MAX_BEHIND_UTC.toSeconds()
            : -zone.getRules().getOffset(now).getTotalSeconds();
    long behind = form == Form.INSTANT ? 0 : localBehind;
    // A clock may be put back an hour, and a date stays the same for a day.
    Duration slack =
        late.plusHours(
            switch (form) {
              case INSTANT -> 0;
              case DATE -> 25;
              case CLOCK, NUMBER -> 1;
            });
    return ordinal
        .min(BigDecimal.valueOf(now.getEpochSecond() - behind))
        .subtract(BigDecimal.valueOf(slack.toMillis(), 3));
  }

  private static Form formOf(Matcher time) {
    if (time.group(4) == null) {
      return Form.DATE;
    }
    return time.group(7) == null ? Form.CLOCK : Form.INSTANT;
  }

  private static int number(Matcher time, int group) {
    return Integer.parseInt(requireNonNullElse(time.group(group), "0"));
  }
}
