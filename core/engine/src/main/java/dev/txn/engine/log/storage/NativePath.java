package dev.txn.engine.log.storage;

import static java.util.Objects.requireNonNull;

import dev.txn.engine.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A folder under a name that RocksDB can open. JNI garbles characters past U+FFFF, such as an
 * emoji, so a path that has one is reached through a temporary link.
 */
final class NativePath implements Closeable {
  private final Path path;
  private final boolean isLink;

  NativePath(Path folder) throws IOException {
    isLink = folder.toString().codePoints().anyMatch(Character::isSupplementaryCodePoint);
    path =
        isLink
            ? Files.createSymbolicLink(Files.createTempDirectory("txn-").resolve("log"), folder)
            : folder;
  }

  String text() {
    return path.toString();
  }

  @Override
  public void close() throws IOException {
    if (isLink) {
      Folders.delete(requireNonNull(path.getParent()));
    }
  }
}
