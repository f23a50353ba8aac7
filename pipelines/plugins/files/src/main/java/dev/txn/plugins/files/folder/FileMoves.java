package dev.txn.plugins.files.folder;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** Gives a file a new name without ever overwriting another file. */
final class FileMoves {
  private FileMoves() {}

  /**
   * Durably links or copies the file to the first of {@code places} that is free, or that already
   * has the same content. The original file stays.
   */
  static void copyToFirstFree(Path file, List<Path> places) throws IOException {
    for (Path place : places) {
      Durable.createFolders(requireNonNull(place.getParent()));
      if (!Files.exists(place, LinkOption.NOFOLLOW_LINKS)) {
        linkOrCopy(file, place);
      } else if (!Files.isRegularFile(place) || Files.mismatch(file, place) >= 0) {
        continue;
      }
      Durable.sync(requireNonNull(place.getParent()));
      return;
    }
    throw new FileAlreadyExistsException(places.get(places.size() - 1).toString());
  }

  /**
   * Renames the file, or returns false if the name is taken. A kill can leave the file with both
   * names.
   */
  static boolean renameIfFree(Path file, Path name) throws IOException {
    try {
      try {
        // A rename would overwrite a file that appears just after the check for one.
        Files.createLink(name, file);
      } catch (FileSystemException | UnsupportedOperationException e) {
        // Either the name is taken, which the move detects too, or the file system has no hard
        // links.
        Files.move(file, name);
        return true;
      }
    } catch (FileAlreadyExistsException e) {
      return false;
    }
    Files.delete(file);
    return true;
  }

  /**
   * Hard-links the file to {@code place}, and fails if that name is taken. Across file systems,
   * makes a synced copy instead.
   */
  private static void linkOrCopy(Path file, Path place) throws IOException {
    try {
      // Link to the real file, since a relative symbolic link would dangle in its new place.
      Files.createLink(place, file.toRealPath());
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (IOException | UnsupportedOperationException e) {
      Path copy = place.resolveSibling(file.getFileName());
      Durable.sync(
          Files.copy(
              file, copy, StandardCopyOption.REPLACE_EXISTING, StandardCopyOption.COPY_ATTRIBUTES));
      Files.move(copy, place);
    }
  }
}
