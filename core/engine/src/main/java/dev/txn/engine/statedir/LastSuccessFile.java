package dev.txn.engine.statedir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Optional;

/**
 * When a pass last ended well, even with nothing to do. It is a file of one size and is not synced,
 * so that an idle run neither grows the log nor waits for the disk. Nothing but reports needs it.
 */
public record LastSuccessFile(Path file) {
  @SuppressWarnings("EmptyCatch")
  public void record(Instant now) {
    try {
      Files.writeString(
          file, now.toEpochMilli() + "\n", StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    } catch (IOException e) {
      // The time then looks older than it is, which errs towards an alarm.
    }
  }

  public Optional<Instant> read() {
    try {
      return Optional.of(Instant.ofEpochMilli(Long.parseLong(Files.readString(file).strip())));
    } catch (IOException | NumberFormatException e) {
      return Optional.empty();
    }
  }
}
