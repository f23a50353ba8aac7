package dev.txn.engine.statedir;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Instant;
import java.util.Optional;

/**
 * Records when a pass last succeeded, even if it had nothing to do. This is an unsynced file of
 * fixed size, so that an idle run neither grows the log nor waits for the disk. Only reports read
 * the file.
 */
public record LastSuccessFile(Path file) {
  @SuppressWarnings("EmptyCatch")
  public void record(Instant now) {
    try {
      Files.writeString(
          file, now.toEpochMilli() + "\n", StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    } catch (IOException e) {
      // The last success then looks older than it is: a false alarm is the safer mistake.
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
