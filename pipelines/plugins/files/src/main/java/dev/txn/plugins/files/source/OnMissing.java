package dev.txn.plugins.files.source;

/** What becomes of the rows of a file that has vanished or is now empty. */
public enum OnMissing {
  KEEP,
  REPORT,
  REMOVE
}
