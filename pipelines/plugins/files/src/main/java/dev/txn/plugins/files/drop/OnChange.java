package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.ListedFile;

/** What to do when a file that was already read has different content. */
public enum OnChange {
  REPORT,
  APPEND,
  REPLACE;

  /**
   * Applies this policy to a file whose content is not what {@code txid} read. Returns whether the
   * file is to be read as a new one.
   */
  boolean handleChangedFile(ListedFile file, long txid, CoordinatorContext context) {
    String name = file.name();
    if (this != APPEND && new PendingRemovals(context).contains(txid)) {
      context.reportDifference(
          name
              + " has changed since transaction "
              + txid
              + " read it, and is neither removed nor read again",
          "move the records that are new to a file of another name, and delete this one. To load"
              + " all of it as a new file, rename it or set \"on_change: append\"");
    } else if (this == REPORT) {
      context.reportDifference(
          name + " has changed since transaction " + txid + " read it, and is not read again",
          "if it was corrected: txn replay --txid "
              + txid
              + " --accept-changed --redo-later. To load it as a new file, rename it or set"
              + " \"on_change: append\". For a log that grows, use the coordinator \"tail\"");
    } else if (this == REPLACE && file.bytes() > 0) {
      // An empty file is not replayed, since its new content has yet to come.
      context.requestReplacement(txid);
    }
    return this == APPEND;
  }
}
