package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.EmptyInput;
import dev.txn.plugins.files.source.ListedFile;
import dev.txn.plugins.files.source.OnMissing;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/** Applies {@code on_missing} to the files that were read, and are now gone or empty. */
record MissingFiles<F extends ListedFile, E extends Record & SeenEntry<F, E>>(
    OnMissing onMissing, CoordinatorContext context, DropStorage<F, E, ?> storage) {
  void handle(List<F> listed, Predicate<String> isExpected) throws IOException {
    SeenFiles<F, E> seen = storage.seen();
    Map<String, F> byName = new HashMap<>();
    listed.forEach(file -> byName.put(file.name(), file));
    List<F> known = listed.stream().filter(file -> seen.find(file.name()).isPresent()).toList();
    for (Map.Entry<String, E> each : seen.allRead()) {
      String name = each.getKey();
      E read = each.getValue();
      if (!storage.covers(name) || !isExpected.test(name) || storage.forgetIfMoved(name, read)) {
        continue;
      }
      OptionalLong size = storage.sizeOf(name, byName);
      boolean isMissing = size.orElse(0) == 0;
      if (isMissing
          && !wasReadAsEmpty(name, read)
          && context.isCommitted(read.txid())
          && !new PendingRemovals(context).contains(read.txid())) {
        reportOrRemoveRows(
            name, read.txid(), () -> size.isPresent() || storage.wasRemoved(name, known));
      }
      // A file whose rows were taken out may come back with its old version, as when its folder is
      // renamed and renamed back. Dropping the version forces a comparison of the content.
      if (onMissing == OnMissing.REMOVE
          && !read.equals(read.withoutVersion())
          && (isMissing || wasReadAsEmpty(name, read))) {
        seen.put(name, read.withoutVersion());
      }
    }
  }

  /** Whether the file was empty when its transaction's input was last read. */
  private boolean wasReadAsEmpty(String name, E read) throws IOException {
    return context.compareWithRead(read.txid(), new EmptyInput(read.nameWhenRead(name)))
        == CoordinatorContext.Comparison.SAME;
  }

  /**
   * {@code isCertain} tells a file that was really removed or emptied from one that is out of
   * reach.
   */
  private void reportOrRemoveRows(String name, long txid, BooleanSupplier isCertain) {
    String finding =
        name + " is gone or empty, and the outputs still have its rows from transaction " + txid;
    if (onMissing == OnMissing.REPORT) {
      context.reportDifference(
          finding,
          "put it back. To take its rows out, set \"on_missing: remove\", or put an empty file in"
              + " its place and run txn replay --txid "
              + txid
              + " --accept-changed --redo-later");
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
