package dev.txn.engine.support;

import dev.txn.api.io.Durable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Lists, copies, measures and deletes whole folders. */
public final class Folders {
  private Folders() {}

  /** The entries of a folder in name order; none if there is no such folder. */
  public static List<Path> list(Path folder) throws IOException {
    try (Stream<Path> entries = Files.list(folder)) {
      return entries.sorted().toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  /** Deletes a file, or a folder with all that is in it. Links are not followed. */
  public static void delete(Path path) throws IOException {
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      for (Path entry : list(path)) {
        delete(entry);
      }
    }
    Files.deleteIfExists(path);
  }

  /**
   * Copies a file or a folder, and syncs the copy. Skips files that another process deletes
   * meanwhile.
   */
  public static void copySkippingDeleted(Path from, Path to) throws IOException {
    if (Files.isDirectory(from, LinkOption.NOFOLLOW_LINKS)) {
      Durable.createFolders(to);
      for (Path entry : list(from)) {
        copySkippingDeleted(entry, to.resolve(entry.getFileName()));
      }
      Durable.sync(to);
      return;
    }
    try {
      Durable.sync(Files.copy(from, to));
    } catch (NoSuchFileException e) {
      // Another process has deleted the file since it was listed.
    }
  }

  /** The bytes in all files below {@code path}, which another process may be changing. */
  public static long size(Path path) throws IOException {
    if (!Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
      return path.toFile().length();
    }
    long total = 0;
    for (Path entry : list(path)) {
      total += size(entry);
    }
    return total;
  }
}
