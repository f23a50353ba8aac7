package dev.txn.engine.support;

/** Unwinds a command that was asked to stop while it waited. Nothing has failed. */
public final class StoppedException extends RuntimeException {
  private static final long serialVersionUID = 1;

  public StoppedException() {
    super("stopped on request");
  }
}
