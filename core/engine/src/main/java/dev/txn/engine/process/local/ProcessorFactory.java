package dev.txn.engine.process.local;

import dev.txn.engine.process.Processor;
import dev.txn.engine.statedir.StagingFolder;
import java.io.IOException;

/**
 * Creates the {@link Processor} of a command that writes, and so decides where its attempts run.
 */
public interface ProcessorFactory {
  /** Runs attempts on threads of this process. */
  ProcessorFactory LOCAL = (local, staging) -> local;

  /**
   * Creates the processor. The caller must hold the state's lock. Closing the processor also closes
   * {@code local}.
   */
  Processor create(LocalProcessor local, StagingFolder staging) throws IOException;

  /** How many attempts run at once, unless the pipeline says otherwise. */
  default int defaultMaxPending() {
    return Runtime.getRuntime().availableProcessors();
  }
}
