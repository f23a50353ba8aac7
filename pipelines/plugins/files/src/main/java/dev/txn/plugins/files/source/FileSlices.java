package dev.txn.plugins.files.source;

import java.time.Instant;
import java.util.List;

/** The files of one transaction, in order. */
public record FileSlices(List<Slice> files) {
  /**
   * A whole file, as it was when it was planned.
   *
   * @param name its path from the pipeline's folder, or an absolute one
   * @param bytes its size on disk
   */
  public record Slice(String name, long bytes, Instant modified) {}
}
