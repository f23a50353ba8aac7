package dev.txn.engine.sql.compare;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One key at which an output differs from its source.
 *
 * @param key the value of each key column, as text
 * @param columns the columns that differ; empty unless both have the key
 */
public record KeyDifference(
    String output, Kind kind, Map<String, @Nullable String> key, List<String> columns) {
  /** How the output differs. */
  public enum Kind {
    /** Only the source has the key. */
    MISSING,
    /** Only the output has the key. */
    EXTRA,
    DIFFERENT;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
