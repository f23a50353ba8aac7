package dev.txn.engine.statedir;

import dev.txn.engine.model.RunFailure;
import dev.txn.engine.support.json.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/**
 * Why the last run could not begin, such as a wrong pipeline file. It is a file beside the log,
 * since such a run must not change the log. Only reports read it, so it is not synced, and trouble
 * with it stops nothing.
 */
@SuppressWarnings("EmptyCatch")
public record LastRefusalFile(Path file) {

  public void record(RunFailure failure) {
    try {
      Files.write(file, Json.bytes(failure));
    } catch (IOException e) {
      // The run reports its own failure, and the age of the last success grows.
    }
  }

  public void clear() {
    try {
      Files.deleteIfExists(file);
    } catch (IOException e) {
      // The error then stays, which errs towards an alarm.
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
