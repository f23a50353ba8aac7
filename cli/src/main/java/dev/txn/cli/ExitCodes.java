package dev.txn.cli;

import dev.txn.api.Fault;

/** What scripts can rely on. */
final class ExitCodes {
  static final int DONE = 0;
  static final int FAILED = 1;
  static final int USAGE = 2;
  static final int DIFFERENCE = 3;
  static final int MISMATCH = 4;
  static final int LOCKED = 75;

  private ExitCodes() {}

  static int of(Fault fault) {
    return switch (fault) {
      case PASSING, PERMANENT, OUTCOME_UNKNOWN -> FAILED;
      case WRONG_USAGE -> USAGE;
      case SOURCE_CHANGED, UNCONFIRMED -> DIFFERENCE;
      case STATE_MISMATCH -> MISMATCH;
      case LOCKED -> LOCKED;
    };
  }
}
