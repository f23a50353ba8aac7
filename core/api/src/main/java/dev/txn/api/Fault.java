package dev.txn.api;

/** The kinds of failure. The kind decides whether the engine tries again, and the exit code. */
public enum Fault {
  /** Nothing changed, and the same call may succeed later. It is retried. */
  PASSING,
  /** Nothing changed, and the same call will fail again until a person acts. */
  PERMANENT,
  /** A commit may have landed. The engine keeps what is staged and asks the destination. */
  OUTCOME_UNKNOWN,
  /** The source no longer holds what the metadata describes. */
  SOURCE_CHANGED,
  /** The command line or the pipeline file is wrong. */
  WRONG_USAGE,
  /** The state is damaged, or a destination shows a mark that the state does not expect. */
  STATE_MISMATCH,
  /** Another process is writing to the state. */
  LOCKED,
  /** The user has not confirmed an action that drops or replaces data. */
  UNCONFIRMED
}
