package dev.txn.cli.console;

import dev.txn.api.Fault;

/** The exit codes of txn, which scripts can rely on. */
public final class ExitCodes {
  public static final int DONE = 0;
  public static final int FAILED = 1;
  public static final int USAGE = 2;
  public static final int DIFFERENCE = 3;
  public static final int MISMATCH = 4;
  public static final int LOCKED = 75;

  private ExitCodes() {}

  public static int of(Fault fault) {
    return switch (fault) {
      case PASSING, PERMANENT, OUTCOME_UNKNOWN -> FAILED;
      case WRONG_USAGE -> USAGE;
      case SOURCE_CHANGED, UNCONFIRMED -> DIFFERENCE;
      case STATE_MISMATCH -> MISMATCH;
      case LOCKED -> LOCKED;
    };
  }
}
