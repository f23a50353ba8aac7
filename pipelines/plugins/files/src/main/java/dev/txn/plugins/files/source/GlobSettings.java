package dev.txn.plugins.files.source;

import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** What the emitters need of either coordinator's settings. */
public interface GlobSettings {
  Glob path();

  Duration settle();

  /** Where files go once they are committed, if anywhere. */
  default @Nullable Path moveTo() {
    return null;
  }

  default OnMissing onMissing() {
    return OnMissing.KEEP;
  }
}
