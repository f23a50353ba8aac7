package dev.txn.plugins.files.folder;

import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import dev.txn.api.source.DamagedInput;
import dev.txn.api.source.Unread;
import dev.txn.plugins.files.drop.MissingFiles;
import dev.txn.plugins.files.drop.NewFileQueue;
import dev.txn.plugins.files.drop.SourceReports;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.OnMissing;
import dev.txn.plugins.files.source.SourceFolder;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Plans transactions from the files that are new and have settled. Whether a file is new depends on
 * its name and content, never on its age.
 */
final class FilesCoordinator implements Coordinator<FileSlices> {
  private final FilesCoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final NewFileQueue<FoundFile> newFiles = new NewFileQueue<>();
  private final SeenFiles seen;
  private final FileRemover remover;

  FilesCoordinator(FilesCoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.folder = new SourceFolder(settings, context);
    this.seen =
        new SeenFiles(
            context,
            settings.onChange(),
            name -> settings.onMissing() == OnMissing.REMOVE && folder.covers(name));
    this.remover = new FileRemover(settings.after(), context, folder, seen);
  }

  @Override
  public void refresh() throws IOException {
    newFiles.clear();
    seen.setBaseFolder(folder.base());
    remover.forgetVanished();
    List<FoundFile> listed = folder.list();
    if (settings.onMissing() != OnMissing.KEEP) {
      handleMissingFiles(listed);
    }
    for (FoundFile file :
        awaitSettled(listed.stream().filter(file -> !seen.isUntouched(file)).toList())) {
      if (seen.isNew(file)) {
        newFiles.add(file, file.name(), file.status().bytes());
      }
    }
  }

  @Override
  public boolean isReady(@Nullable FileSlices previous) {
    return !newFiles.isEmpty();
  }

  @Override
  public FileSlices initializeTransaction(long txid, @Nullable FileSlices previous)
      throws IOException {
    List<FileSlices.Slice> slices = new ArrayList<>();
    for (FoundFile file : newFiles.take(settings.batchSize(), settings.batchFiles())) {
      seen.add(file, txid);
      slices.add(file.slice());
    }
    remover.scheduleRemoval(txid, slices.stream().map(FileSlices.Slice::name).toList());
    return new FileSlices(slices);
  }

  @Override
  public Optional<Unread> unread(@Nullable FileSlices previous) {
    return Optional.of(newFiles.unread());
  }

  @Override
  public void cleanupBefore(long txid) throws IOException {
    remover.removeBefore(txid);
  }

  @Override
  public Optional<FileSlices> leaveOut(long txid, FileSlices planned, DamagedInput damage) {
    List<FileSlices.Slice> rest =
        planned.files().stream().filter(slice -> !slice.name().equals(damage.input())).toList();
    if (rest.size() == planned.files().size()) {
      return Optional.empty();
    }
    seen.leaveOut(damage);
    return Optional.of(new FileSlices(rest));
  }

  @Override
  public void checkSource() throws IOException {
    if (settings.onMissing() != OnMissing.REMOVE) {
      folder.list().stream()
          .filter(file -> SourceFolder.isPipelineOutput(file.path()))
          .findFirst()
          .ifPresent(file -> SourceReports.warnReadsAnotherPipeline(context, file.name()));
    }
  }

  private void handleMissingFiles(List<FoundFile> listed) throws IOException {
    MissingFiles missing = new MissingFiles(settings.onMissing(), context);
    List<FoundFile> known = listed.stream().filter(file -> seen.isKnown(file.name())).toList();
    for (Map.Entry<String, SeenFiles.Seen> each : seen.allRead()) {
      String name = each.getKey();
      SeenFiles.Seen read = each.getValue();
      if (!folder.covers(name) || seen.forgetIfMoved(name, read)) {
        continue;
      }
      Optional<FileStatus> status = FileStatus.of(folder.pathOf(name));
      boolean isMissing = status.isEmpty() || status.get().bytes() == 0;
      if (isMissing) {
        missing.handle(
            name,
            read.txid(),
            read.readAs(),
            () -> status.isPresent() || folder.wasRemoved(name, known));
      }
      // A file whose rows were taken out may come back with its old status, as when its folder is
      // renamed and renamed back. Dropping the status forces a comparison of the content.
      if (settings.onMissing() == OnMissing.REMOVE
          && !read.status().equals(FileStatus.UNKNOWN)
          && (isMissing || missing.isReadAsEmpty(read.txid(), read.readAs()))) {
        seen.put(name, read.withStatus(FileStatus.UNKNOWN));
      }
    }
  }

  /**
   * Waits once, until the youngest file should have settled, and returns the files that did not
   * change meanwhile.
   */
  private List<FoundFile> awaitSettled(List<FoundFile> files) throws IOException {
    Instant now = context.now();
    Duration wait =
        files.stream()
            .map(file -> file.status().untilSettled(settings.settle(), now))
            .max(Comparator.naturalOrder())
            .orElse(Duration.ZERO);
    if (wait.isZero()) {
      return files;
    }
    List<FoundFile> settled = new ArrayList<>();
    if (context.pause(wait)) {
      for (FoundFile file : files) {
        Optional<FileStatus> status = FileStatus.of(file.path());
        if (status.equals(Optional.of(file.status()))) {
          settled.add(file);
        } else if (status.isPresent()) {
          context.warn(file.name() + " is still being written, and is left for later");
        }
      }
    }
    return settled;
  }
}
