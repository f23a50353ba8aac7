package dev.txn.plugins.files.folder;

import com.fasterxml.jackson.annotation.JsonInclude;
import dev.txn.plugins.files.drop.SeenEntry;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The stored entry of a local file that is planned or read. Its version is the file's status.
 *
 * @param readAs the file's name when it was planned
 * @param folderInode the inode of the file's folder at that time
 * @param earlier what an earlier transaction read under this name, which counts again if this file
 *     is left out
 */
@JsonInclude(JsonInclude.Include.NON_NULL)
public record SeenFile(
    long txid,
    String readAs,
    FileStatus status,
    @Nullable Long folderInode,
    @Nullable String defect,
    @Nullable SeenFile earlier)
    implements SeenEntry<FoundFile, SeenFile> {
  @Override
  public String nameWhenRead(String name) {
    return readAs;
  }

  @Override
  public boolean hasVersionOf(FoundFile file) {
    return status.equals(file.status());
  }

  @Override
  public SeenFile withVersionOf(FoundFile file) {
    return new SeenFile(txid, readAs, file.status(), folderInode, defect, earlier);
  }

  @Override
  public SeenFile withoutVersion() {
    return new SeenFile(txid, readAs, FileStatus.UNKNOWN, folderInode, defect, earlier);
  }

  @Override
  public SeenFile withDefect(String found) {
    return new SeenFile(txid, readAs, status, null, found, earlier);
  }

  @Override
  public @Nullable SeenFile lastRead() {
    return defect == null ? new SeenFile(txid, readAs, status, folderInode, null, null) : earlier;
  }

  /**
   * False if the file's folder is missing, or if a different, empty folder is in its place, as an
   * unmounted mount point is.
   */
  boolean isMounted(Path folder) throws IOException {
    if (!Files.isDirectory(folder)) {
      return false;
    }
    try (Stream<Path> entries = Files.list(folder)) {
      return folderInode == null
          || folderInode.equals(inodeOf(folder))
          || entries.findAny().isPresent();
    }
  }

  static @Nullable Long inodeOf(Path folder) throws IOException {
    try {
      return (Long) Files.getAttribute(folder, "unix:ino");
    } catch (NoSuchFileException e) {
      return null;
    }
  }
}
