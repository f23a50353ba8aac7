package dev.txn.plugins.files.tail;

import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.Fingerprint;
import dev.txn.plugins.files.source.FoundFile;
import java.util.List;
import java.util.stream.Stream;

/**
 * One generation of a log, and how far it is planned.
 *
 * @param firstName the file that it was first found in
 * @param name the file that it was last found in, whose status was then {@code status}
 * @param planned its content up to the end of the last transaction
 * @param lines the line ends in that content
 * @param copies beginnings of it that were seen as files of their own
 */
public record KnownLog(
    long id,
    String firstName,
    String name,
    FileStatus status,
    Fingerprint planned,
    long lines,
    Phase phase,
    List<Fingerprint> copies) {
  private static final int MOST_COPIES = 32;

  /** How much more can be expected of a log. */
  public enum Phase {
    /** It may grow, or is not read to its end. */
    OPEN,
    /** It is rotated, and read to its end. */
    FINISHED,
    /** No file has it. It is remembered for a while, in case that file comes back. */
    GONE
  }

  KnownLog foundIn(FoundFile file, Phase now) {
    return new KnownLog(id, firstName, file.name(), file.status(), planned, lines, now, copies);
  }

  KnownLog gone() {
    return new KnownLog(id, firstName, name, status, planned, lines, Phase.GONE, copies);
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
            Stream.concat(Stream.of(copy), copies.stream()).limit(MOST_COPIES).toList());
  }
}
