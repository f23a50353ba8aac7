package dev.txn.plugins.jdbc.types;

import java.sql.SQLException;
import java.util.function.Predicate;

/** Refuses a value that one column would change without an error. */
@FunctionalInterface
public interface ValueCheck {
  /** Throws a {@link TableColumn#refusal} unless the column keeps the value. */
  void require(String text) throws SQLException;

  /**
   * Returns a check that refuses the values for which {@code isChanged} holds. In the message
   * {@code cause}, %s stands for the value.
   */
  static ValueCheck refusing(TableColumn column, Predicate<String> isChanged, String cause) {
    return text -> {
      if (isChanged.test(text)) {
        throw column.refusal(cause.formatted(text));
      }
    };
  }
}
