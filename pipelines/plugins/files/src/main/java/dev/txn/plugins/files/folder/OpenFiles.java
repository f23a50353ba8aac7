package dev.txn.plugins.files.folder;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds the files that a process has open for writing, among the processes that this user can see
 * in /proc.
 */
final class OpenFiles {
  private OpenFiles() {}

  static Set<Path> findOpenForWriting(List<Path> files) {
    Map<Path, List<Path>> byName =
        files.stream().collect(Collectors.groupingBy(file -> requireNonNull(file.getFileName())));
    Set<Path> open = new HashSet<>();
    for (Path process : listFolder(Path.of("/proc"), "[0-9]*")) {
      for (Path descriptor : listFolder(process.resolve("fd"), "*")) {
        try {
          // The name is compared first, because a stat of every open file could hang on a lost
          // server.
          for (Path file :
              byName.getOrDefault(Files.readSymbolicLink(descriptor).getFileName(), List.of())) {
            if (Files.isSameFile(descriptor, file)
                && Files.getPosixFilePermissions(descriptor, LinkOption.NOFOLLOW_LINKS)
                    .contains(PosixFilePermission.OWNER_WRITE)) {
              open.add(file);
            }
          }
        } catch (IOException e) {
          // The process has closed the descriptor meanwhile.
        }
      }
    }
    return open;
  }

  private static List<Path> listFolder(Path folder, String glob) {
    List<Path> entries = new ArrayList<>();
    try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder, glob)) {
      stream.forEach(entries::add);
    } catch (IOException | DirectoryIteratorException e) {
      // The process has ended, or is another user's.
    }
    return entries;
  }
}
