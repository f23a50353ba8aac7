package dev.txn.engine.log;

import java.util.Locale;

/** Where a transaction stands. {@link TransactionLog} has the legal moves. */
public enum Status {
  PLANNED,
  PREPARED,
  COMMITTED,
  SKIPPED,
  RETRACTED;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
