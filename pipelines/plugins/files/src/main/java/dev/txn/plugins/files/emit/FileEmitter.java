package dev.txn.plugins.files.emit;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.EmitterContext;
import dev.txn.plugins.files.compression.ExpansionLimit;
import dev.txn.plugins.files.drop.DropEmitter;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.GlobSettings;
import dev.txn.plugins.files.source.SourceFolder;
import dev.txn.plugins.files.source.StoredInput;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Reads whole files from a folder, and spans of logs from wherever rotation has moved them. */
final class FileEmitter extends DropEmitter<FileSlices.Slice, FileSlices> {
  private final Path pipelineFolder;
  private final SourceFolder folder;
  private final Duration settle;
  private final ExpansionLimit limit;

  FileEmitter(GlobSettings settings, String format, EmitterContext context) {
    super(settings.onMissing(), settings, format);
    this.pipelineFolder = context.pipelineFolder();
    this.folder = new SourceFolder(settings, context);
    this.settle = settings.settle();
    this.limit = new ExpansionLimit(settings.maxExpansion());
  }

  @Override
  public void emitBatch(Attempt attempt, FileSlices slices, Collector collector)
      throws IOException {
    if (slices.files().stream().allMatch(slice -> slice.span() == null)) {
      super.emitBatch(attempt, slices, collector);
      return;
    }
    // The coordinator "tail" planned this transaction, so each slice has a span.
    readByStream(
        slices.files(),
        collector,
        (slice, target) ->
            target.collect(
                new SpanInput(slice, requireNonNull(slice.span()), pipelineFolder, folder, limit)));
  }

  @Override
  protected List<FileSlices.Slice> filesOf(FileSlices planned) {
    return planned.files();
  }

  @Override
  protected StoredInput open(FileSlices.Slice slice, long txid, Collector collector)
      throws IOException {
    if (collector.isReplay()) {
      return new FileInput(slice.name(), locateForReplay(slice, txid));
    }
    FileInput input =
        new FileInput(
            slice.name(),
            collector.acceptsChanged()
                ? locateForAcceptChanged(slice, txid)
                : pipelineFolder.resolve(slice.name()));
    awaitSettling(slice, input);
    return input;
  }

  @Override
  protected Set<String> findRemoved(List<String> names) throws IOException {
    List<String> absent =
        names.stream().filter(name -> Files.notExists(pipelineFolder.resolve(name))).toList();
    List<FoundFile> present = absent.isEmpty() ? List.of() : folder.list();
    return absent.stream()
        .filter(name -> folder.wasRemoved(name, present))
        .collect(Collectors.toSet());
  }

  /**
   * Locates the file for a replay with {@code --accept-changed}. No digest checks such a file, and
   * {@code move_to} may hold other transactions' files under the same name. So a file there counts
   * only if it has the planned size and modification time.
   */
  private Path locateForAcceptChanged(FileSlices.Slice slice, long txid) throws IOException {
    Path planned = pipelineFolder.resolve(slice.name());
    if (FileStatus.of(planned).filter(slice::hasSizeAndTimeOf).isPresent()) {
      return planned;
    }
    List<Path> moved =
        folder.moveTargets(slice.name(), txid).stream().filter(Files::exists).toList();
    for (Path place : moved) {
      if (FileStatus.of(place).filter(slice::hasSizeAndTimeOf).isPresent()) {
        return place;
      }
    }
    if (!moved.isEmpty() && Files.notExists(planned)) {
      throw new TxnException(
          ErrorCode.SOURCE_CHANGED,
          slice.name()
              + " is gone, and "
              + moved.get(moved.size() - 1)
              + " has changed or is another transaction's file",
          "to correct a file that was moved, take its transaction back with txn rewind --to "
              + (txid - 1)
              + " --accept-changed, and put the files of the retracted transactions into the folder"
              + " again");
    }
    return planned;
  }

  /**
   * Returns the likeliest path of a committed file, which may have been moved. The input's digest
   * later shows whether it was the right file.
   */
  private Path locateForReplay(FileSlices.Slice slice, long txid) throws IOException {
    Path planned = pipelineFolder.resolve(slice.name());
    List<Path> places = new ArrayList<>(folder.moveTargets(slice.name(), txid));
    Collections.reverse(places);
    places.add(planned);
    if (places.stream().noneMatch(Files::exists)) {
      folder.list().stream()
          .map(FoundFile::path)
          .filter(path -> path.endsWith(planned.getFileName()))
          .forEach(places::add);
    }
    for (Path place : places) {
      if (FileStatus.of(place).filter(slice::hasSizeAndTimeOf).isPresent()) {
        return place;
      }
    }
    return places.stream()
        .filter(Files::exists)
        .findFirst()
        .orElseThrow(
            () ->
                new TxnException(
                    ErrorCode.SOURCE_GONE,
                    slice.name() + " is gone",
                    "put it back, and replay again. If something else deletes the files, \"keep:"
                        + " {input: 7d}\" keeps copies of the files that are read from now on"));
  }

  private void awaitSettling(FileSlices.Slice planned, FileInput input) throws IOException {
    FileStatus status = FileStatus.of(input.file()).orElseThrow(input::goneError);
    if (planned.hasSizeAndTimeOf(status)) {
      return;
    }
    try {
      Thread.sleep(status.untilSettled(settle, Instant.now()).toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the attempt was ended");
    }
    if (!FileStatus.of(input.file()).equals(Optional.of(status))) {
      throw input.stillChangingError();
    }
  }
}
