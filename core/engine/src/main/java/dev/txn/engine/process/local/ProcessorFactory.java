package dev.txn.engine.process.local;

import dev.txn.engine.process.Processor;
import dev.txn.engine.statedir.StagingFolder;
import java.io.IOException;

/** Decides where the attempts of a command that writes are run. */
public interface ProcessorFactory {
  /** On threads of this process. */
  ProcessorFactory HERE = (local, staging) -> local;

  /**
   * The processor to use, for the holder of the state's lock. It closes {@code local} when it is
   * closed itself.
   */
  Processor place(LocalProcessor local, StagingFolder staging) throws IOException;

  /** How many attempts run at once, unless the pipeline says otherwise. */
  default int usualPending() {
    return Runtime.getRuntime().availableProcessors();
  }
}
