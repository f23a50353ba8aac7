package dev.txn.engine.rows.values;

import dev.txn.api.rows.DataType;
import dev.txn.engine.pipeline.Notation;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * Parses dates and times by a column's {@code format}: strptime patterns, or units since 1970. It
 * refuses a value that two patterns read differently.
 */
public final class TimePatternParser {

  private final List<String> patterns;
  private final List<Reader> readers;

  /** Reads a value by one pattern; empty if it does not fit that pattern. */
  private interface Reader {
    OptionalLong read(String text) throws BadValueException;
  }

  public TimePatternParser(List<String> patterns, DataType type, TimeRules rules) {
    this.patterns = patterns;
    this.readers = patterns.stream().map(pattern -> readerFor(pattern, type, rules)).toList();
  }

  /**
   * Throws {@link IllegalArgumentException}, with the reason, unless the patterns suit the type.
   */
  public static void check(List<String> patterns, DataType type, Notation notation) {
    patterns.forEach(pattern -> readerFor(pattern, type, new TimeRules(notation, null)));
  }

  /** The value as a number, in the unit in which {@link IsoTimeParser} gives the type. */
  public long read(String text) throws BadValueException {
    int matching = -1;
    long value = 0;
    for (int i = 0; i < readers.size(); i++) {
      OptionalLong reading = readers.get(i).read(text);
      if (reading.isPresent() && matching >= 0 && reading.getAsLong() != value) {
        throw new BadValueException(
            "means one thing as " + patterns.get(matching) + " and another as " + patterns.get(i));
      } else if (reading.isPresent()) {
        matching = i;
        value = reading.getAsLong();
      }
    }
    if (matching < 0) {
      throw new BadValueException("does not fit its format " + String.join(" or ", patterns));
    }
    return value;
  }

  private static Reader readerFor(String pattern, DataType type, TimeRules rules) {
    Optional<EpochUnit> unit = EpochUnit.named(pattern);
    if (unit.isEmpty()) {
      return new StrptimePattern(pattern, type, rules)::read;
    } else if (type.category() != DataType.Category.TIMESTAMP) {
      throw new IllegalArgumentException(
          "the format \""
              + pattern
              + "\" is only for the types timestamptz and timestamp, also as timestamp_ns");
    }
    return text -> unit.get().read(text, type, rules);
  }
}
