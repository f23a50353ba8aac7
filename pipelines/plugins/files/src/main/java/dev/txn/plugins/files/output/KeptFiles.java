package dev.txn.plugins.files.output;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/** Lists and deletes the files that a folder keeps in order to undo complete batches. */
record KeptFiles(Path folder, OutputNames names) {
  /** The names of all kept files, relative to the output's folder. */
  List<String> list() throws IOException {
    List<String> kept = new ArrayList<>();
    for (Path each : foldersBefore(Long.MAX_VALUE)) {
      OutputFileIndex.walk(each, folder.relativize(each) + "/", names, kept::add);
    }
    return kept;
  }

  boolean hasAnyBefore(long txid) throws IOException {
    return !foldersBefore(txid).isEmpty();
  }

  void deleteBefore(long txid) throws IOException {
    for (Path each : foldersBefore(txid)) {
      try (Stream<Path> tree = Files.walk(each)) {
        for (Path entry : tree.sorted(Comparator.reverseOrder()).toList()) {
          Files.delete(entry);
        }
      }
    }
  }

  /** There is one folder for each transaction that has superseded files, named by its txid. */
  private List<Path> foldersBefore(long txid) throws IOException {
    try (Stream<Path> entries = Files.list(folder.resolve(names.keptFolder()))) {
      return entries
          .filter(
              entry -> {
                String name = String.valueOf(entry.getFileName());
                return name.matches("\\d{1,18}") && Long.parseLong(name) < txid;
              })
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }
}
