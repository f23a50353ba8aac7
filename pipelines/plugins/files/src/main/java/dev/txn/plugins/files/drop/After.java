package dev.txn.plugins.files.drop;

/** What becomes of a file once it is committed. */
public enum After {
  KEEP,
  DELETE,
  MOVE
}
