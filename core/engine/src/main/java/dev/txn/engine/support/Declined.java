package dev.txn.engine.support;

/** A shortcut has met something that it leaves to the general way. */
final class Declined extends Exception {
  private static final long serialVersionUID = 1;

  Declined() {
    super(null, null, false, false);
  }
}
