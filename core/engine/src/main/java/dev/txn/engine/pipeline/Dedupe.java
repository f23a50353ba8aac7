package dev.txn.engine.pipeline;

import dev.txn.api.settings.Default;
import dev.txn.api.settings.Doc;
import dev.txn.api.settings.Positive;
import dev.txn.api.settings.SettingException;
import java.time.Duration;
import java.util.List;

/**
 * Configures {@code dedupe}, which drops a record if the same key was seen within a time window.
 *
 * @param stream the stream whose keys are compared, apart from those of all others; empty if it has
 *     no name
 */
public record Dedupe(List<String> key, Duration within, FilePosition place, String stream) {
  /** The settings under {@code dedupe} in the pipeline file. */
  public record Settings(
      @Doc("The columns that identify a record.") List<String> key,
      @Doc("How long a key is remembered.") @Positive @Default("7d") Duration within) {
    public Settings {
      if (key.isEmpty()) {
        throw new SettingException(
            "key", "\"key\" must name at least one column", "write it as in [id]");
      }
    }
  }

  Dedupe ofStream(String name) {
    return new Dedupe(key, within, place, name);
  }
}
