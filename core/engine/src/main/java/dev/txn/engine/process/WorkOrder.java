package dev.txn.engine.process;

import dev.txn.api.rows.Column;
import dev.txn.api.source.Attempt;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.Reject;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * All that one attempt needs, as plain data.
 *
 * @param time the transaction's clock
 * @param columns those known so far; none before the first guess
 * @param folder where its files go. No other attempt has it, and it does not exist yet
 * @param expected the input that a replay must find; null in a run
 * @param kept the folder to take that input from; null for the source
 */
public record WorkOrder(
    Attempt attempt,
    Instant time,
    JsonNode metadata,
    List<Column> columns,
    Path folder,
    @Nullable BatchInput expected,
    @Nullable Path kept) {
  /** The file with each {@link Reject} on a line. It exists only if there are any. */
  public Path rejectsFile() {
    return folder.resolve("rejects");
  }
}
