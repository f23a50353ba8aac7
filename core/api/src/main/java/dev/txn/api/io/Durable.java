package dev.txn.api.io;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * Syncs files and folders so that their content and names survive a power cut, for the engine and
 * for plugins.
 */
public final class Durable {
  private Durable() {}

  /** Forces a file's content, or a folder's list of names, to the disk. */
  public static void sync(Path fileOrFolder) throws IOException {
    try (FileChannel channel = FileChannel.open(fileOrFolder, StandardOpenOption.READ)) {
      channel.force(true);
    }
  }

  /**
   * Creates a folder and those above it, and makes their names durable. It syncs names that were
   * there already too, since a process that died before its own sync may have made them.
   */
  public static void createFolders(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      Files.createDirectories(folder);
    }
    // A folder that we cannot write to holds no name that we made, and nor do those above it.
    Path above = folder.toRealPath().getParent();
    while (above != null && Files.isWritable(above) && Files.isReadable(above)) {
      sync(above);
      above = above.getParent();
    }
  }
}
