package dev.txn.plugins.files.source;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A file that matches the glob, under the name that the state knows it by. */
public record FoundFile(String name, Path path, FileStatus status, @Nullable String stream)
    implements ListedFile {
  @Override
  public long bytes() {
    return status.bytes();
  }

  public FileSlices.Slice slice() {
    return new FileSlices.Slice(name, status.bytes(), status.modified(), null, stream);
  }
}
