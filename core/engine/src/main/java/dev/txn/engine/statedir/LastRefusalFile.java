package dev.txn.engine.statedir;

import dev.txn.engine.model.RunFailure;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/**
 * Records why the last run could not begin, for example because of an invalid pipeline file. This
 * is a file beside the log, since such a run must not change the log. Only reports read the file,
 * so it is not synced, and I/O errors are ignored.
 */
@SuppressWarnings("EmptyCatch")
public record LastRefusalFile(Path file) {

  public void record(RunFailure failure) {
    try {
      Files.write(file, Json.bytes(failure));
    } catch (IOException e) {
      // The run reports its failure itself, and the last success keeps getting older.
    }
  }

  public void clear() {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // Reports then keep showing the old error: a false alarm is the safer mistake.
    }
  }

  public Optional<RunFailure> read() {
    try {
      return Optional.of(Json.read(Files.readAllBytes(file), RunFailure.class));
    } catch (IOException | JacksonException e) {
      return Optional.empty();
    }
  }
}
