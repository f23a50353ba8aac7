package dev.txn.plugins.files.emit;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Emitter;
import dev.txn.plugins.files.source.FileInput;
import dev.txn.plugins.files.source.FileSlices;
import dev.txn.plugins.files.source.FileStatus;
import dev.txn.plugins.files.source.FoundFile;
import dev.txn.plugins.files.source.SourceFolder;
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

/**
 * Reads whole files as they now are, and spans of logs wherever rotation has taken them. Until a
 * transaction is prepared no output has any of it, so a file that was corrected after a failure is
 * simply read in its new form.
 */
record FileEmitter(Path home, SourceFolder folder, Duration settle) implements Emitter<FileSlices> {
  @Override
  public void emitBatch(Attempt attempt, FileSlices slices, Collector collector)
      throws IOException {
    for (FileSlices.Slice slice : slices.files()) {
      FileSlices.Span span = slice.span();
      if (span != null) {
        collector.collect(new SpanInput(slice, span, home, folder));
      } else if (collector.isReplay()) {
        collector.collect(new FileInput(slice.name(), whereItIsNow(slice, attempt.txid())));
      } else {
        FileInput input = new FileInput(slice.name(), home.resolve(slice.name()));
        awaitSettling(slice, input);
        collector.collect(input);
      }
    }
  }

  /**
   * The likeliest place of a committed file, which may have been moved. The digest will be the
   * judge.
   */
  private Path whereItIsNow(FileSlices.Slice slice, long txid) throws IOException {
    Path planned = home.resolve(slice.name());
    List<Path> places = new ArrayList<>(folder.movedTo(slice.name(), txid));
    Collections.reverse(places);
    places.add(planned);
    if (places.stream().noneMatch(Files::exists)) {
      folder.list().stream()
          .map(FoundFile::path)
          .filter(path -> path.endsWith(planned.getFileName()))
          .forEach(places::add);
    }
    for (Path place : places) {
      if (FileStatus.of(place).filter(slice::looksLike).isPresent()) {
        return place;
      }
    }
    return places.stream()
        .filter(Files::exists)
        .findFirst()
        .orElseThrow(
            () ->
                new TxnException(
                    Fault.SOURCE_CHANGED,
                    slice.name() + " is gone",
                    "put it back, and replay again. If something else deletes the files, \"keep:"
                        + " {input: 7d}\" keeps copies of those to come"));
  }

  private void awaitSettling(FileSlices.Slice planned, FileInput input) throws IOException {
    FileStatus status = FileStatus.of(input.file()).orElseThrow(input::gone);
    if (planned.looksLike(status)) {
      return;
    }
    try {
      Thread.sleep(status.untilSettled(settle, Instant.now()).toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("the attempt was ended");
    }
    if (!FileStatus.of(input.file()).equals(Optional.of(status))) {
      throw input.stillChanging();
    }
  }
}
