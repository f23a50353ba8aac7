package dev.txn.engine.process;

import dev.txn.engine.log.Staging;
import java.io.IOException;

/** Decides where the attempts of a command that writes are run. */
public interface Placement {
  /** On threads of this process. */
  Placement HERE = (local, staging) -> local;

  /**
   * The processor to use, for the holder of the state's lock. It closes {@code local} when it is
   * closed itself.
   */
  Processor place(LocalProcessor local, Staging staging) throws IOException;

  /** How many attempts run at once, unless the pipeline says otherwise. */
  default int usualPending() {
    return Runtime.getRuntime().availableProcessors();
  }
}
