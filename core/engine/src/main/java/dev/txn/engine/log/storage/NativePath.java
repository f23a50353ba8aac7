package dev.txn.engine.log.storage;

import static java.util.Objects.requireNonNull;

import dev.txn.engine.support.Folders;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Gives a folder a path that RocksDB can open. JNI garbles characters past U+FFFF, such as emoji,
 * so a path with such a character is reached through a temporary symbolic link.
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
