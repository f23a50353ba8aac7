package dev.txn.engine.support.json;

/** A shortcut has met something that it leaves to the general way. */
final class NotMappableException extends Exception {
  private static final long serialVersionUID = 1;

  NotMappableException() {
    super(null, null, false, false);
  }
}
