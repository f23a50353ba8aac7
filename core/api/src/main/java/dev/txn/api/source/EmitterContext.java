package dev.txn.api.source;

import dev.txn.api.PluginContext;
import java.time.Duration;

/** What the engine offers an emitter. */
public interface EmitterContext extends PluginContext {
  /** The coordinator's settings, for an emitter that shares a connection or a rule with it. */
  Record coordinatorSettings();

  /** The pipeline's {@code timeout}, after which the engine ends an attempt. */
  default Duration attemptTimeout() {
    return Duration.ofHours(1);
  }
}
