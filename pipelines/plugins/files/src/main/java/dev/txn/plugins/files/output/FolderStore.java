package dev.txn.plugins.files.output;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.output.Mark;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Implements {@link OutputStore} for a local folder. */
record FolderStore(Path folder, OutputNames names, MarkPublisher publisher) implements OutputStore {
  @Override
  public Map<String, Long> sizes() throws IOException {
    Map<String, Long> sizes = new HashMap<>();
    OutputFileIndex.walk(
        folder, "", names, name -> sizes.put(name, folder.resolve(name).toFile().length()));
    return sizes;
  }

  @Override
  public List<String> listHidden(String hidden) throws IOException {
    try (Stream<Path> tree = Files.walk(folder.resolve(hidden))) {
      return tree.filter(Files::isRegularFile)
          .map(file -> folder.relativize(file).toString())
          .toList();
    } catch (NoSuchFileException e) {
      return List.of();
    }
  }

  @Override
  public Path fetch(String name) throws IOException {
    Path file = folder.resolve(name);
    if (Files.exists(file)) {
      return file;
    }
    return Optional.ofNullable(publisher.pendingFiles().get(name))
        .orElseThrow(() -> new NoSuchFileException(file.toString()));
  }

  @Override
  public void put(Path file, String name) throws IOException {
    Path target = folder.resolve(name);
    Path parent = requireNonNull(target.getParent());
    Durable.createFolders(parent);
    Durable.sync(Files.copy(file, target, StandardCopyOption.REPLACE_EXISTING));
    Durable.sync(parent);
  }

  @Override
  public void delete(String name) throws IOException {
    Files.deleteIfExists(folder.resolve(name));
  }

  @Override
  public void swap(List<String> deletions, List<FileChanges.Move> moves) throws IOException {
    try (FileChannel lock = publisher.openLock()) {
      lock.lock();
      Mark mark = publisher.recover().orElseThrow(publisher::unexpectedMark);
      publisher.requireFree(moves.stream().map(FileChanges.Move::to).toList());
      for (String name : deletions) {
        // A consumer that has taken a file meanwhile would get its rows again.
        fetch(name);
      }
      MarkFile next = new MarkFile(mark, List.of(), deletions, moves);
      publisher.prepare(next);
      publisher.commit(next);
    }
  }

  /**
   * Deletes the empty partitions, whose names are values of rows. Then no power cut brings back
   * what this or a killed process has deleted.
   */
  void purgeFolders() throws IOException {
    purge(folder.resolve(names.hiddenFolder()), "*");
    // Any other folder may be another user's, as lost+found is.
    purge(folder, "*=*");
  }

  private static void purge(Path top, String globToEnter) throws IOException {
    try (DirectoryStream<Path> entries = Files.newDirectoryStream(top, globToEnter)) {
      for (Path each : entries) {
        if (Files.isDirectory(each)) {
          purge(each, globToEnter);
        }
      }
      boolean isPartition = String.valueOf(top.getFileName()).contains("=");
      if (isPartition && !Files.isSymbolicLink(top) && isEmpty(top)) {
        Files.delete(top);
      } else {
        Durable.sync(top);
      }
    } catch (NoSuchFileException e) {
      // A consumer has taken the whole partition.
    }
  }

  private static boolean isEmpty(Path partition) throws IOException {
    try (Stream<Path> entries = Files.list(partition)) {
      return entries.findAny().isEmpty();
    }
  }
}
