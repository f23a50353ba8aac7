package dev.txn.engine.rows.values;

/**
 * Reports why a value does not fit its type. The message completes a sentence that starts with the
 * value.
 */
public final class BadValueException extends Exception {
  private static final long serialVersionUID = 1;

  public BadValueException(String predicate) {
    // A file can hold millions of bad values, and none needs a stack trace.
    super(predicate, null, false, false);
  }
}
