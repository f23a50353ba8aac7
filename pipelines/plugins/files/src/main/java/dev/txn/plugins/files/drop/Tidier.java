package dev.txn.plugins.files.drop;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Deletes or moves committed files, and then forgets their names. A producer may reuse a name at
 * any moment, so a file is first renamed out of its reach, and only then judged.
 */
final class Tidier {

  private final FilesCoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final SeenFiles seen;

  Tidier(
      FilesCoordinatorFactory.Settings settings,
      CoordinatorContext context,
      SourceFolder folder,
      SeenFiles seen) {
    this.settings = settings;
    this.context = context;
    this.folder = folder;
    this.seen = seen;
  }

  void expect(long txid, List<String> names) {
    if (settings.after() != FilesCoordinatorFactory.After.KEEP) {
      new Untidy(context).add(txid, names);
    }
  }

  void tidyBefore(long end) throws IOException {
    new Untidy(context).tidyBefore(end, this::tidy);
  }

  private void tidy(long txid, List<String> names) throws IOException {
    List<String> gone = new ArrayList<>();
    Set<Path> changed = new HashSet<>();
    try {
      for (int i = 0; i < names.size(); i++) {
        Optional<SeenFiles.Seen> read =
            seen.find(names.get(i)).filter(entry -> entry.txid() == txid);
        Path file = context.pipelineFolder().resolve(names.get(i));
        Path claim = file.resolveSibling(".txn-" + context.pipelineName() + "-" + txid + "-" + i);
        if (read.isPresent()
            && (settings.after() != FilesCoordinatorFactory.After.KEEP || Files.exists(claim))) {
          dispose(read.get(), file, claim);
          if (settings.after() != FilesCoordinatorFactory.After.KEEP) {
            gone.add(names.get(i));
          }
          changed.add(requireNonNull(file.getParent()));
        }
      }
    } finally {
      // A file that came back after a power cut, with its name forgotten, would be read again.
      for (Path each : changed) {
        if (Files.isDirectory(each)) {
          Durable.sync(each);
        }
      }
      gone.forEach(seen::forget);
    }
  }

  private void dispose(SeenFiles.Seen read, Path file, Path claim) throws IOException {
    if (!Files.exists(claim, LinkOption.NOFOLLOW_LINKS)) {
      Optional<FileStatus> judged = FileStatus.of(file);
      if (judged.isEmpty() || !(judged.get().equals(read.status()) || isAsRead(read, file))) {
        return;
      }
      Files.move(file, claim, StandardCopyOption.ATOMIC_MOVE);
      if (FileStatus.of(claim).filter(status -> status.isRenamed(judged.get())).isPresent()) {
        remove(read, claim);
        return;
      }
    }
    if (settings.after() != FilesCoordinatorFactory.After.KEEP && isAsRead(read, claim)) {
      remove(read, claim);
    } else {
      // It is a newer file, or is now to be kept. If its name has been taken once more, it gets one
      // with the same ending.
      Files.move(
          claim,
          Files.exists(file) ? SourceFolder.withSuffix(file, "-" + UUID.randomUUID()) : file);
    }
  }

  private void remove(SeenFiles.Seen read, Path claim) throws IOException {
    List<Path> places = folder.movedTo(read.readAs(), read.txid());
    for (Path place : places) {
      Durable.createFolders(requireNonNull(place.getParent()));
      if (!Files.exists(place, LinkOption.NOFOLLOW_LINKS)) {
        publish(claim, place);
      } else if (!Files.isRegularFile(place) || Files.mismatch(claim, place) >= 0) {
        continue;
      }
      Durable.sync(requireNonNull(place.getParent()));
      Files.delete(claim);
      return;
    }
    if (!places.isEmpty()) {
      throw new FileAlreadyExistsException(places.get(places.size() - 1).toString());
    }
    Files.delete(claim);
  }

  /**
   * Gives the file a second name, which fails if that is taken. Across file systems it takes a
   * synced copy.
   */
  private static void publish(Path claim, Path place) throws IOException {
    try {
      // The content, since a relative link would dangle in its new place.
      Files.createLink(place, claim.toRealPath());
    } catch (FileAlreadyExistsException e) {
      throw e;
    } catch (IOException | UnsupportedOperationException e) {
      Path copy = place.resolveSibling(claim.getFileName());
      Durable.sync(
          Files.copy(
              claim,
              copy,
              StandardCopyOption.REPLACE_EXISTING,
              StandardCopyOption.COPY_ATTRIBUTES));
      Files.move(copy, place);
    }
  }

  private boolean isAsRead(SeenFiles.Seen read, Path file) throws IOException {
    return seen.compare(read, file) == CoordinatorContext.Comparison.SAME;
  }
}
