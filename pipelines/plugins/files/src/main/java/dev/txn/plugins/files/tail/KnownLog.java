package dev.txn.plugins.files.tail;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.Fingerprint;
import dev.txn.plugins.files.source.FoundFile;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored entry of one generation of a log, which says how far that log is planned.
 *
 * @param firstName the file that the log was first found in
 * @param name the file that the log was last found in, whose status was then {@code status}
 * @param planned the fingerprint of the log up to the end of the last transaction
 * @param lines the number of line ends in the planned part
 * @param copies the fingerprints of other files that were found to be copies of the log's beginning
 * @param stream the stream of the file that the log was first found in; null if {@code path} names
 *     no streams
 */
public record KnownLog(
    long id,
    String firstName,
    String name,
    FileStatus status,
    Fingerprint planned,
    long lines,
    Phase phase,
    List<Fingerprint> copies,
    @JsonInclude(JsonInclude.Include.NON_NULL) @Nullable String stream) {
  private static final int MAX_COPIES = 32;

  /** How much more can be expected of a log. */
  public enum Phase {
    /** The log may grow, or is not read to its end. */
    OPEN,
    /** The log is rotated, and read to its end. */
    FINISHED,
    /** No file holds the log. It is remembered for a while, in case its file comes back. */
    GONE
  }

  KnownLog foundIn(FoundFile file, Phase now) {
    return new KnownLog(
        id, firstName, file.name(), file.status(), planned, lines, now, copies, stream);
  }

  /**
   * The log's stream, now that it is in this file. {@code path} may have gained or lost its streams
   * since.
   */
  @Nullable String streamIn(FoundFile file) {
    return stream == null || file.stream() == null ? file.stream() : stream;
  }

  KnownLog gone() {
    return new KnownLog(id, firstName, name, status, planned, lines, Phase.GONE, copies, stream);
  }

  KnownLog withCopy(Fingerprint copy) {
    return copies.contains(copy)
        ? this
        : new KnownLog(
            id,
            firstName,
            name,
            status,
            planned,
            lines,
            phase,
            Stream.concat(Stream.of(copy), copies.stream()).limit(MAX_COPIES).toList(),
            stream);
  }
}
