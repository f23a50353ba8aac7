package dev.txn.api.source;

import dev.txn.api.PluginContext;

/** What the engine offers an emitter. */
public interface EmitterContext extends PluginContext {
  /** The coordinator's settings, for an emitter that shares a connection or a rule with it. */
  Record coordinatorSettings();
}
