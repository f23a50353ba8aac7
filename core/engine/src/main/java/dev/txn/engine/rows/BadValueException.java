package dev.txn.engine.rows;

/**
 * Why a value does not fit its type. The message completes a sentence that starts with the value.
 */
final class BadValueException extends Exception {
  private static final long serialVersionUID = 1;

  BadValueException(String predicate) {
    // A file can hold millions of these, and none needs a stack trace.
    super(predicate, null, false, false);
  }
}
