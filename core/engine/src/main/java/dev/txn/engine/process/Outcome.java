package dev.txn.engine.process;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.StagedOutput;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** How an attempt ended. */
public sealed interface Outcome {
  WorkOrder order();

  /**
   * Its files are synced in its folder. {@code metadata} and {@code columns} are as they turned
   * out.
   */
  record Staged(
      WorkOrder order,
      JsonNode metadata,
      List<Column> columns,
      BatchInput input,
      List<StagedOutput> outputs)
      implements Outcome {}

  /** Nothing of it is kept. */
  record Failed(WorkOrder order, TxnException failure) implements Outcome {}
}
