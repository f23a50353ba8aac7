package dev.txn.engine.operation;

import java.util.Locale;

/** The answer to "is it healthy?". The first that holds is given. */
public enum Health {
  /** The last run has failed. */
  FAILING,
  /** Nothing has succeeded for longer than was allowed. */
  STALE,
  /** Work was cut off, and no run is at it. */
  UNFINISHED,
  /** Nothing has succeeded or failed yet. */
  NEW,
  OK;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
