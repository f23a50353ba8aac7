package dev.txn.plugins.files.folder;

import static java.util.Objects.requireNonNull;

import dev.txn.api.source.CoordinatorContext;
import dev.txn.plugins.files.drop.DropStorage;
import dev.txn.plugins.files.drop.SeenFiles;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.SourceFolder;
import dev.txn.plugins.files.source.StoredInput;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The storage of a drop source whose files are in a local folder. */
final class FolderStorage implements DropStorage<FoundFile, SeenFile, FileSlices> {
  private final FilesCoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final SeenFiles<FoundFile, SeenFile> seen;
  private final MovedFolders movedFolders;
  private final FileRemover remover;

  FolderStorage(FilesCoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.folder = new SourceFolder(settings, context);
    this.seen = new SeenFiles<>(context, settings, "file/", SeenFile.class);
    this.movedFolders = new MovedFolders(context, folder, seen, settings.onMissing());
    this.remover = new FileRemover(settings.after(), context, folder, seen);
  }

  @Override
  public SeenFiles<FoundFile, SeenFile> seen() {
    return seen;
  }

  @Override
  public List<FoundFile> scan() throws IOException {
    movedFolders.recordCurrentBase();
    remover.forgetVanished();
    return folder.list();
  }

  /**
   * Waits once, until the youngest file should have settled, and returns the files that did not
   * change meanwhile.
   */
  @Override
  public List<FoundFile> awaitSettled(List<FoundFile> files) throws IOException {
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

  @Override
  public StoredInput open(FoundFile file, String readAs) {
    return new FileInput(readAs, file.path());
  }

  @Override
  public SeenFile newEntry(FoundFile file, long txid, @Nullable SeenFile lastRead)
      throws IOException {
    Long folderInode = SeenFile.inodeOf(requireNonNull(file.path().getParent()));
    return new SeenFile(txid, file.name(), file.status(), folderInode, null, lastRead);
  }

  @Override
  public FileSlices metadataOf(List<FoundFile> files) {
    return new FileSlices(files.stream().map(FoundFile::slice).toList());
  }

  @Override
  public FileSlices metadataWithout(FileSlices planned, String name) {
    return new FileSlices(
        planned.files().stream().filter(slice -> !slice.name().equals(name)).toList());
  }

  @Override
  public List<FileSlices.Slice> filesOf(FileSlices planned) {
    return planned.files();
  }

  @Override
  public @Nullable String streamOf(String name) {
    return folder.streamOf(name);
  }

  @Override
  public boolean covers(String name) {
    return folder.covers(name);
  }

  /**
   * Asks the file system, since a listing leaves out some files that are there, such as aliases.
   */
  @Override
  public OptionalLong sizeOf(String name, Map<String, FoundFile> listed) throws IOException {
    return FileStatus.of(folder.pathOf(name)).stream().mapToLong(FileStatus::bytes).findAny();
  }

  @Override
  public boolean wasRemoved(String name, List<FoundFile> known) {
    return folder.wasRemoved(name, known);
  }

  @Override
  public Optional<SeenFile> findUnderFormerName(FoundFile file) throws IOException {
    return movedFolders.findUnderFormerBase(file);
  }

  @Override
  public boolean forgetIfMoved(String name, SeenFile read) {
    return movedFolders.forgetIfMoved(name, read);
  }

  @Override
  public void remove(long txid, List<String> names) throws IOException {
    remover.remove(txid, names);
  }

  @Override
  public Optional<String> findPipelineOutput() throws IOException {
    return folder.list().stream()
        .filter(file -> SourceFolder.isPipelineOutput(file.path()))
        .map(FoundFile::name)
        .findFirst();
  }
}
