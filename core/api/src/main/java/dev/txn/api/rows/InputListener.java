package dev.txn.api.rows;

import java.util.List;

/** Takes what a {@link Format} learns about an input besides its records. */
public interface InputListener {
  /** Ignores everything. */
  InputListener NONE = new InputListener() {};

  /**
   * Reports the names in a table's header, before its records. If the columns are being guessed, a
   * name that differs from one in an earlier header only by case or separators gets no column of
   * its own.
   */
  default void header(List<String> names) {}

  /** Reports the types that the input gives for some fields, which then need no guess. */
  default void types(List<Column> fields) {}

  /**
   * Reports that a record has a field of this name, whether or not a column takes it. A format
   * without a header calls this at least once for each name, so that the engine can warn of a
   * column whose field no record has.
   */
  default void field(String name) {}

  /** Tells the user of something that needs attention. The same message is shown only once. */
  default void warn(String message) {}

  /**
   * Warns of a choice that is made only while the columns are guessed, so that reading the input
   * again will not repeat the warning.
   */
  default void warnOfGuess(String message) {
    warn(message);
  }
}
