package dev.txn.engine.process;

import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.AttemptFindings;
import dev.txn.engine.model.BatchInput;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Holds everything that one attempt needs, as plain data.
 *
 * @param time the transaction's clock
 * @param columns the columns known so far; empty before the first guess
 * @param folder the folder for the attempt's files. It does not exist yet, and no other attempt
 *     uses it
 */
public record AttemptRequest(
    Attempt attempt,
    Instant time,
    JsonNode metadata,
    List<Column> columns,
    Path folder,
    PinnedInput pinned) {
  /** The input that a replay must find; null in a run. */
  public @Nullable BatchInput expectedInput() {
    return pinned.input();
  }

  public Path rejectsFile() {
    return AttemptFindings.rejectsIn(folder);
  }
}
