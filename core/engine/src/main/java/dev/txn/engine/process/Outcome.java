package dev.txn.engine.process;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Reject;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.support.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.stream.Stream;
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
      implements Outcome {
    /** The decision to store for this attempt. */
    public Prepared decision(String definition, List<OutputRecord> shares) {
      return new Prepared(
          input,
          definition,
          columns.stream().anyMatch(Column::guessed) ? Json.keyOf(columns) : null,
          String.valueOf(order.folder().getFileName()),
          shares);
    }

    /** Each {@link Reject} as JSON. The caller closes the stream. */
    @SuppressWarnings("StreamResourceLeak")
    public Stream<String> rejects() throws IOException {
      return input.rejected() == 0 ? Stream.empty() : Files.lines(order.rejectsFile());
    }
  }

  /** Nothing of it is kept. */
  record Failed(WorkOrder order, TxnException failure) implements Outcome {}
}
