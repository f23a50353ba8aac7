package dev.txn.engine.support.json;

/**
 * Signals that the fast JSON path cannot handle a value, so {@link Json} must use Jackson's mapper.
 */
final class NotMappableException extends Exception {
  private static final long serialVersionUID = 1;

  NotMappableException() {
    super(null, null, false, false);
  }
}
