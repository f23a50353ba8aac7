package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.EmptyInput;
import dev.txn.plugins.files.source.OnMissing;
import java.io.IOException;
import java.util.function.BooleanSupplier;

/** Applies {@code on_missing} to files and objects that were read, and are now gone or empty. */
public record MissingFiles(OnMissing onMissing, CoordinatorContext context) {
  /** Whether the file was empty when the transaction's input was last read. */
  public boolean isReadAsEmpty(long txid, String readAs) throws IOException {
    return context.compareWithRead(txid, new EmptyInput(readAs))
        == CoordinatorContext.Comparison.SAME;
  }

  /**
   * Reports the missing file, or requests a replay that takes its rows out.
   *
   * @param isCertain whether the file was really removed or emptied, as opposed to its folder being
   *     unreachable
   */
  public void handle(String name, long txid, String readAs, BooleanSupplier isCertain)
      throws IOException {
    if (isReadAsEmpty(txid, readAs)
        || !context.isCommitted(txid)
        || new PendingRemovals(context).contains(txid)) {
      return;
    }
    String finding =
        name + " is gone or empty, and the outputs still have its rows from transaction " + txid;
    if (onMissing == OnMissing.REPORT) {
      context.reportDifference(
          finding,
          "put it back. To take its rows out, set \"on_missing: remove\", or put an empty file in"
              + " its place and run txn replay --txid "
              + txid
              + " --accept-changed");
    } else if (isCertain.getAsBoolean()) {
      context.requestReplacement(txid);
    } else {
      context.reportDifference(
          finding + ", since its whole folder may be out of reach",
          "mount the folder or bring it back. To take the rows out, put an empty file in the file's"
              + " place");
    }
  }
}
