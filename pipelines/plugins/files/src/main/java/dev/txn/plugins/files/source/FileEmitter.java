package dev.txn.plugins.files.source;

import dev.txn.api.source.Attempt;
import dev.txn.api.source.Collector;
import dev.txn.api.source.Emitter;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * Reads each file whole, as it now is. Until a transaction is prepared no output has any of it, so
 * a file that was corrected after a failure is simply read in its new form.
 */
record FileEmitter(Path home, Duration settle) implements Emitter<FileSlices> {
  @Override
  public void emitBatch(Attempt attempt, FileSlices slices, Collector collector)
      throws IOException {
    for (FileSlices.Slice slice : slices.files()) {
      FileInput input = new FileInput(slice.name(), home.resolve(slice.name()));
      if (!collector.isReplay()) {
        awaitSettling(slice, input);
      }
      collector.collect(input);
    }
  }

  private void awaitSettling(FileSlices.Slice planned, FileInput input) throws IOException {
    FileStatus status = FileStatus.of(input.file()).orElseThrow(input::gone);
    if (status.bytes() == planned.bytes() && status.modified().equals(planned.modified())) {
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
