package dev.txn.plugins.files.source;

import com.fasterxml.jackson.annotation.JsonInclude;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The metadata of one transaction: its files, or parts of files, in order. */
public record FileSlices(List<Slice> files) {
  /**
   * A file as it was when it was planned.
   *
   * @param name its path from the pipeline's folder, or an absolute one
   * @param bytes its size on disk
   * @param span the part of a log; null for a whole file
   */
  public record Slice(
      String name,
      long bytes,
      Instant modified,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable Span span,
      @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String stream)
      implements ListedFile {
    public boolean hasSizeAndTimeOf(FileStatus status) {
      return bytes == status.bytes() && modified.equals(status.modified());
    }
  }

  /**
   * A range of whole records in a log, and the preamble (such as a CSV header) that goes in front
   * of them. Offsets count decompressed bytes.
   *
   * @param end the offset where the records end, with the digests that identify the log under any
   *     name
   * @param linesLeftOut the number of lines between the preamble and the records
   */
  public record Span(
      long from, Fingerprint end, long preambleFrom, long preambleTo, long linesLeftOut) {}
}
