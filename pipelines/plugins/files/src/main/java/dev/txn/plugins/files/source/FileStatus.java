package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * The attributes that show whether a file may have changed, without opening the file.
 *
 * @param changed the inode's change time (ctime), which unlike {@code modified} no program can set
 *     back
 */
public record FileStatus(long bytes, Instant modified, Instant changed, long inode) {
  /** A status that no real file has, so that the next scan compares the content. */
  public static final FileStatus UNKNOWN = new FileStatus(-1, Instant.EPOCH, Instant.EPOCH, 0);

  /** The status of a regular file; empty for anything else, or nothing. */
  public static Optional<FileStatus> of(Path file) throws IOException {
    Map<String, Object> status;
    try {
      status = Files.readAttributes(file, "unix:size,lastModifiedTime,ctime,ino,isRegularFile");
    } catch (FileSystemException e) {
      if (e instanceof NoSuchFileException
          || (Files.isSymbolicLink(file) && !(e instanceof AccessDeniedException))) {
        return Optional.empty();
      }
      throw e;
    }
    return !Boolean.TRUE.equals(status.get("isRegularFile"))
        ? Optional.empty()
        : Optional.of(
            new FileStatus(
                (Long) requireNonNull(status.get("size")),
                ((FileTime) requireNonNull(status.get("lastModifiedTime"))).toInstant(),
                ((FileTime) requireNonNull(status.get("ctime"))).toInstant(),
                (Long) requireNonNull(status.get("ino"))));
  }

  /** Whether this is the same file as {@code before}, unchanged except perhaps for its name. */
  public boolean isSameExceptForName(FileStatus before) {
    return inode == before.inode && bytes == before.bytes && modified.equals(before.modified);
  }

  /** How much longer the file must stay unchanged to count as settled; zero if it has settled. */
  public Duration untilSettled(Duration settle, Instant now) {
    return remainingWait(modified, settle, now);
  }

  public static Duration remainingWait(Instant since, Duration wait, Instant now) {
    Duration age = Duration.between(since, now);
    if (age.isNegative()) {
      return wait;
    }
    return age.compareTo(wait) >= 0 ? Duration.ZERO : wait.minus(age);
  }
}
