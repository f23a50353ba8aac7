package dev.txn.engine.support;

/** Unwinds a command that was asked to stop while it waited. Nothing has failed. */
public final class Stopped extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Stopped() {
    super("stopped on request");
  }
}
