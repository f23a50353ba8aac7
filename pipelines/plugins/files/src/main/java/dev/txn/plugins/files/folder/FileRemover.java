package dev.txn.plugins.files.folder;

import static java.util.Objects.requireNonNull;

import dev.txn.api.io.Durable;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.After;
import dev.txn.plugins.files.drop.FirstFailure;
import dev.txn.plugins.files.drop.PendingRemovals;
import dev.txn.plugins.files.drop.SeenFiles;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;

/**
 * Deletes or moves the files of committed transactions. A name is forgotten only once the committed
 * content is no longer under that name. A file that has changed stays known, so that {@code
 * on_change} applies to it.
 *
 * <p>A file is first claimed: renamed to a hidden name, where no writer can open it any more. If no
 * writer still has the file open and it holds what was read, its name is forgotten durably, and
 * then the claimed file is removed. Otherwise the file is put back. A claimed file that a kill has
 * left behind is checked again by its content.
 */
final class FileRemover {
  private final After after;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final SeenFiles<FoundFile, SeenFile> seen;
  private final PendingRemovals pendingRemovals;

  /** The files that were found changed, remembered so that later commits do not read them again. */
  private final Map<Candidate, FileStatus> changedFiles = new HashMap<>();

  /**
   * A file of a committed transaction. {@code claim} is its hidden name while it is being checked.
   */
  private record Candidate(long txid, String name, String readAs, Path file, Path claim) {}

  FileRemover(
      After after,
      CoordinatorContext context,
      SourceFolder folder,
      SeenFiles<FoundFile, SeenFile> seen) {
    this.after = after;
    this.context = context;
    this.folder = folder;
    this.seen = seen;
    this.pendingRemovals = new PendingRemovals(context);
  }

  /** Forgets the files that were left in place, and that someone else has removed since. */
  void forgetVanished() throws IOException {
    for (long txid : pendingRemovals.txids()) {
      forgetVanished(candidates(txid, pendingRemovals.names(txid)));
    }
  }

  private void forgetVanished(List<Candidate> candidates) throws IOException {
    for (Candidate each : candidates) {
      Optional<SeenFile> read = seen.findRead(each.name(), each.txid());
      if (read.isPresent()
          && Files.notExists(each.file(), LinkOption.NOFOLLOW_LINKS)
          && Files.notExists(each.claim(), LinkOption.NOFOLLOW_LINKS)
          && read.get().isMounted(requireNonNull(each.file().getParent()))) {
        // Sync first: a file that came back after a power cut, with its name forgotten, would be
        // read again.
        syncFolders(List.of(each));
        seen.forget(each.name(), each.txid());
      }
    }
  }

  void remove(long txid, List<String> names) throws IOException {
    List<Candidate> candidates = candidates(txid, names);
    forgetVanished(candidates);
    FirstFailure failure = new FirstFailure();
    Map<Candidate, FileStatus> claimed = new LinkedHashMap<>();
    for (Candidate each : candidates) {
      failure.attempt(() -> claim(each).ifPresent(status -> claimed.put(each, status)));
    }
    if (!claimed.isEmpty()) {
      Set<Path> open =
          OpenFiles.findOpenForWriting(claimed.keySet().stream().map(Candidate::claim).toList());
      syncFolders(claimed.keySet());
      claimed.keySet().forEach(each -> seen.forget(each.name(), txid));
      context.saveStore(txid);
      claimed.forEach(
          (each, status) ->
              failure.attempt(() -> removeOrPutBack(each, status, open.contains(each.claim()))));
      syncFolders(claimed.keySet());
    }
    failure.rethrow();
  }

  private List<Candidate> candidates(long txid, List<String> names) {
    List<Candidate> candidates = new ArrayList<>();
    for (String name : names) {
      Path file = context.pipelineFolder().resolve(name);
      candidates.add(
          new Candidate(
              txid,
              name,
              seen.findRead(name, txid).map(SeenFile::readAs).orElse(name),
              file,
              file.resolveSibling(
                  ".txn-" + context.pipelineName() + "-" + txid + "-" + candidates.size())));
    }
    return candidates;
  }

  /**
   * Claims the file if it still holds what was read, and returns the status that the file had at
   * that check.
   */
  private Optional<FileStatus> claim(Candidate each) throws IOException {
    if (Files.exists(each.claim(), LinkOption.NOFOLLOW_LINKS)) {
      if (Files.exists(each.file()) && Files.isSameFile(each.file(), each.claim())) {
        // A kill while the file was being put back has left it with both names.
        Files.delete(each.claim());
      } else {
        Optional<FileStatus> status = FileStatus.of(each.claim());
        return Optional.of(
            status.isPresent() && hasContentThatWasRead(each, each.claim())
                ? status.get()
                : FileStatus.UNKNOWN);
      }
    }
    Optional<SeenFile> read = seen.findRead(each.name(), each.txid());
    FileStatus status = FileStatus.of(each.file()).orElse(null);
    if (after == After.KEEP || read.isEmpty() || status == null) {
      return Optional.empty();
    } else if (status.equals(changedFiles.get(each))
        || !(status.equals(read.get().status()) || hasContentThatWasRead(each, each.file()))) {
      changedFiles.put(each, status);
      if (!folder.covers(each.name())) {
        context.reportDifference(
            each.name()
                + " holds "
                + each.readAs()
                + ", which has changed since transaction "
                + each.txid()
                + " read it",
            "move the records that are new to a file that matches \"path\", and delete this one");
      } else {
        context.warn(
            each.name()
                + " has changed since transaction "
                + each.txid()
                + " read it, so it stays, and \"on_change\" applies to it");
      }
      return Optional.empty();
    }
    Files.move(each.file(), each.claim(), StandardCopyOption.ATOMIC_MOVE);
    return Optional.of(status);
  }

  private void removeOrPutBack(Candidate each, FileStatus asRead, boolean isOpen)
      throws IOException {
    if (isOpen) {
      context.warn(each.name() + " is still open for writing, so a later run removes it");
    } else if (after != After.KEEP && isUnchanged(each, asRead)) {
      if (after == After.MOVE) {
        FileMoves.copyToFirstFree(each.claim(), folder.moveTargets(each.readAs(), each.txid()));
      }
      // Check again, since a copy takes time and /proc may not show every writer.
      if (isUnchanged(each, asRead)) {
        Files.delete(each.claim());
        return;
      }
    }
    putBack(each);
  }

  /**
   * Gives a claimed file its name back. If that name has been taken meanwhile, the file gets
   * another name with the same extension.
   */
  private void putBack(Candidate each) throws IOException {
    if (seen.find(each.name()).isEmpty()
        && Files.notExists(each.file(), LinkOption.NOFOLLOW_LINKS)) {
      recordAsRead(each, each.name());
      if (FileMoves.renameIfFree(each.claim(), each.file())) {
        return;
      }
      seen.forget(each.name(), each.txid());
    }
    String name = SourceFolder.withSuffix(Path.of(each.name()), "-" + UUID.randomUUID()).toString();
    pendingRemovals.add(each.txid(), List.of(name));
    recordAsRead(each, name);
    Files.move(each.claim(), folder.pathOf(name));
    context.warn(each.name() + " was written to while it was removed, and is now " + name);
  }

  /**
   * Durably records that the file was read. This must come before the file gets the name, or after
   * a kill it would count as new.
   */
  private void recordAsRead(Candidate each, String name) throws IOException {
    Long folderInode = SeenFile.inodeOf(requireNonNull(each.file().getParent()));
    // The file may have changed, so its status is stored as unknown.
    seen.put(
        name,
        new SeenFile(each.txid(), each.readAs(), FileStatus.UNKNOWN, folderInode, null, null));
    context.saveStore(each.txid());
  }

  private boolean isUnchanged(Candidate each, FileStatus asRead) throws IOException {
    return FileStatus.of(each.claim())
        .filter(status -> status.isSameExceptForName(asRead))
        .isPresent();
  }

  private boolean hasContentThatWasRead(Candidate each, Path file) throws IOException {
    return seen.isSameAsRead(each.txid(), new FileInput(each.readAs(), file));
  }

  private static void syncFolders(Collection<Candidate> candidates) throws IOException {
    for (Path parent :
        candidates.stream()
            .map(each -> requireNonNull(each.file().getParent()))
            .distinct()
            .toList()) {
      Durable.sync(parent);
    }
  }
}
