package dev.txn.plugins.files.source;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The settings that the coordinators {@code files} and {@code tail} share with the emitters. */
public interface GlobSettings extends UnpackSettings, FileStreamSettings {
  Glob path();

  @Override
  default boolean namesStreams() {
    return path().namesStreams();
  }

  Duration settle();

  /** Where files go once they are committed, if anywhere. */
  default @Nullable Path moveTo() {
    return null;
  }

  default OnMissing onMissing() {
    return OnMissing.KEEP;
  }
}
