package dev.txn.engine.log;

import dev.txn.api.rows.Column;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Reject;
import java.nio.file.Path;
import java.util.List;

/**
 * What an attempt has found, on its way into the log.
 *
 * @param folder the attempt's, with what is too big for the decision
 */
public record AttemptFindings(Prepared decision, List<Column> columns, Path folder) {
  /** The file with each {@link Reject} on a line. It exists only if there are any. */
  public static Path rejectsIn(Path folder) {
    return folder.resolve("rejects");
  }

  /** With {@code dedupe}: the hash of each key that is kept, on a line. */
  public static Path keptKeysIn(Path folder) {
    return folder.resolve("keys-kept");
  }

  /**
   * With {@code dedupe}: each line is the hash of a key, a comma, and the other txid that has it.
   */
  public static Path droppedKeysIn(Path folder) {
    return folder.resolve("keys-dropped");
  }
}
