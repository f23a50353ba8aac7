package dev.txn.plugins.files.drop;

import dev.txn.api.source.CoordinatorContext;

/**
 * Reports the problems with a source that the coordinators of files and of S3 objects have in
 * common.
 */
public final class SourceReports {
  private SourceReports() {}

  public static void reportDamaged(CoordinatorContext context, String name, String defect) {
    context.reportDifference(
        name + " " + defect + ", so none of it is loaded",
        "put the whole file in its place, and the next run reads it; or remove it");
  }

  /** Warns, in {@code txn check}, that an input file is another pipeline's output. */
  public static void warnReadsAnotherPipeline(CoordinatorContext context, String name) {
    context.warn(
        name
            + " is another pipeline's output, whose replays and rewinds change, move and delete"
            + " files. To follow those, set \"on_change: replace\" and \"on_missing: remove\", with"
            + " \"after: keep\"");
  }
}
