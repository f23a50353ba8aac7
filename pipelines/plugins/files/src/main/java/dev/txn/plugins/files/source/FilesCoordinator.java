package dev.txn.plugins.files.source;

import static java.util.Objects.requireNonNull;

import dev.txn.api.source.Coordinator;
import dev.txn.api.source.CoordinatorContext;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Plans the files that are new and have settled. It goes by name and content, never by age. */
final class FilesCoordinator implements Coordinator<FileSlices> {
  private final FilesCoordinatorFactory.Settings settings;
  private final CoordinatorContext context;
  private final SourceFolder folder;
  private final Deque<FoundFile> waiting = new ArrayDeque<>();
  private @Nullable SeenFiles seen;

  FilesCoordinator(FilesCoordinatorFactory.Settings settings, CoordinatorContext context) {
    this.settings = settings;
    this.context = context;
    this.folder = new SourceFolder(settings.path(), context);
  }

  @Override
  public void refresh() throws IOException {
    waiting.clear();
    SeenFiles known = new SeenFiles(context, folder.base());
    seen = known;
    for (FoundFile file :
        settled(folder.list().stream().filter(file -> !known.isUntouched(file)).toList())) {
      if (known.isNew(file)) {
        waiting.add(file);
      }
    }
  }

  @Override
  public boolean isReady(@Nullable FileSlices previous) {
    return !waiting.isEmpty();
  }

  @Override
  public FileSlices initializeTransaction(long txid, @Nullable FileSlices previous) {
    List<FileSlices.Slice> slices = new ArrayList<>();
    long room = settings.batchSize().bytes();
    do {
      FoundFile file = waiting.remove();
      requireNonNull(seen).add(file, txid);
      slices.add(file.slice());
      room -= file.status().bytes();
    } while (!waiting.isEmpty()
        && slices.size() < settings.batchFiles()
        && waiting.element().status().bytes() <= room);
    return new FileSlices(slices);
  }

  /** Waits once, for the youngest file, and leaves out those that changed meanwhile. */
  private List<FoundFile> settled(List<FoundFile> files) throws IOException {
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
