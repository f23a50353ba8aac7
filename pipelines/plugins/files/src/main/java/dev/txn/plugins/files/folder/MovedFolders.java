package dev.txn.plugins.files.folder;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.SeenFiles;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Recognizes the files of a folder that was moved, or whose path is now spelt another way, so that
 * they are not loaded twice.
 */
final class MovedFolders {
  private static final String STORE_KEY = "bases";

  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final SeenFiles<FoundFile, SeenFile> seen;
  private final OnMissing onMissing;
  private Path base = Path.of("");
  private List<Path> formerBases = List.of();

  /** Every base folder that the glob has ever had. */
  public record Bases(List<String> names) {}

  MovedFolders(
      CoordinatorContext context,
      SourceFolder folder,
      SeenFiles<FoundFile, SeenFile> seen,
      OnMissing onMissing) {
    this.context = context;
    this.folder = folder;
    this.seen = seen;
    this.onMissing = onMissing;
  }

  void recordCurrentBase() {
    base = folder.base();
    List<String> names =
        new ArrayList<>(
            context.store().get(STORE_KEY, Bases.class).map(Bases::names).orElse(List.of()));
    formerBases = names.stream().map(Path::of).filter(former -> !former.equals(base)).toList();
    if (!names.contains(base.toString())) {
      names.add(base.toString());
      context.store().put(STORE_KEY, new Bases(names));
    }
  }

  Optional<SeenFile> findUnderFormerBase(FoundFile file) throws IOException {
    for (Path former : formerBases) {
      Path name = former.resolve(base.relativize(Path.of(file.name())));
      Path then = context.pipelineFolder().resolve(name);
      SeenFile read = seen.findRead(name.toString()).orElse(null);
      if (read != null
          && (Files.exists(then)
              ? Files.isSameFile(then, file.path())
              : !losesRowsIfGone(name.toString()))
          && (read.status().inode() == file.status().inode()
              || seen.isSameAsRead(read.txid(), new FileInput(read.readAs(), file.path())))) {
        context.warn(
            "files in "
                + base
                + " that were read while they were in "
                + former
                + " are not read again");
        return Optional.of(read);
      }
    }
    return Optional.empty();
  }

  boolean forgetIfMoved(String name, SeenFile read) {
    boolean isMoved =
        !name.equals(read.readAs())
            && losesRowsIfGone(read.readAs())
            && seen.findRead(read.readAs(), read.txid()).isPresent()
            && Files.notExists(context.pipelineFolder().resolve(read.readAs()));
    if (isMoved) {
      seen.forget(name, read.txid());
    }
    return isMoved;
  }

  private boolean losesRowsIfGone(String name) {
    return onMissing == OnMissing.REMOVE && folder.covers(name);
  }
}
