package dev.txn.api.output;

import dev.txn.api.PluginContext;
import java.io.OutputStream;

/** What the engine offers a {@link Committer}. */
public interface CommitterContext extends PluginContext {
  /**
   * Claims standard output for rows, after which txn's own reports go to standard error. Call it
   * when the committer is made. Unlike {@code System.out}, the stream throws when a write fails.
   */
  OutputStream standardOutput();
}
