package dev.txn.engine.delivery;

import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StreamInput;
import java.util.List;

/** The open outputs of a command. Templates add to them when a stream is new. */
public interface OutputSet {
  /** Every open output, in the order of the pipeline file and then of the streams. */
  List<Destination> destinations();

  /**
   * Opens the templates' outputs for streams that are new or have another key, and stores them in
   * the log.
   */
  default void admit(TransactionLog log, List<StreamInput> streams) {}
}
