package dev.txn.engine.statedir;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Set;

/**
 * Gives one process the exclusive right to write to a state. This is a file lock of the operating
 * system, so it is released when the process dies.
 */
public final class WriterLock implements AutoCloseable {
  // Writers compete for the first byte. Readers probe the second byte, which the writer also locks,
  // so that a probe never makes a writer fail.
  private static final long WRITER_BYTE = 0;
  private static final long PROBE_BYTE = 1;

  // POSIX drops a process's locks on a file when it closes any descriptor of that file. So a file
  // that this process has locked must not even be opened again.
  private static final Set<Path> HELD_HERE = new HashSet<>();

  private final Path file;
  private final FileChannel channel;

  private WriterLock(Path file, FileChannel channel) {
    this.file = file;
    this.channel = channel;
  }

  static WriterLock acquire(Path path) throws IOException {
    synchronized (HELD_HERE) {
      Path file = realPath(path);
      if (HELD_HERE.contains(file)) {
        throw lockedError(file);
      }
      FileChannel channel =
          FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
      try {
        if (channel.tryLock(WRITER_BYTE, 1, false) == null) {
          throw lockedError(file);
        }
        channel.lock(PROBE_BYTE, 1, false);
      } catch (IOException | RuntimeException e) {
        channel.close();
        throw e;
      }
      HELD_HERE.add(file);
      return new WriterLock(file, channel);
    }
  }

  static boolean isHeld(Path path) throws IOException {
    synchronized (HELD_HERE) {
      if (!Files.exists(path)) {
        return false;
      } else if (HELD_HERE.contains(realPath(path))) {
        return true;
      }
      try (FileChannel probe = FileChannel.open(path, StandardOpenOption.READ)) {
        return probe.tryLock(PROBE_BYTE, 1, true) == null;
      }
    }
  }

  boolean isValid() {
    return channel.isOpen();
  }

  @Override
  public void close() {
    synchronized (HELD_HERE) {
      HELD_HERE.remove(file);
      try {
        channel.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }

  private static Path realPath(Path path) throws IOException {
    return requireNonNull(path.getParent()).toRealPath().resolve(path.getFileName());
  }

  private static TxnException lockedError(Path file) {
    return new TxnException(
        ErrorCode.LOCKED,
        "another txn is writing to " + file.getParent(),
        "nothing was changed; try again when it has ended, or add --wait 10m. txn inspect shows how"
            + " far it is");
  }
}
