package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * What shows, without opening it, that a file may have changed.
 *
 * @param changed when the inode last did, which unlike {@code modified} no program can set back
 */
public record FileStatus(long bytes, Instant modified, Instant changed) {
  /** The status of a regular file; empty for anything else, or nothing. */
  static Optional<FileStatus> of(Path file) throws IOException {
    Map<String, Object> status;
    try {
      status = Files.readAttributes(file, "unix:size,lastModifiedTime,ctime,isRegularFile");
    } catch (NoSuchFileException e) {
      return Optional.empty();
    }
    return !Boolean.TRUE.equals(status.get("isRegularFile"))
        ? Optional.empty()
        : Optional.of(
            new FileStatus(
                (Long) requireNonNull(status.get("size")),
                ((FileTime) requireNonNull(status.get("lastModifiedTime"))).toInstant(),
                ((FileTime) requireNonNull(status.get("ctime"))).toInstant()));
  }

  /** How much longer the file must stay as it is to count as settled; zero if it has. */
  Duration untilSettled(Duration settle, Instant now) {
    Duration age = Duration.between(modified, now);
    return age.isNegative()
        ? settle
        : age.compareTo(settle) >= 0 ? Duration.ZERO : settle.minus(age);
  }
}
