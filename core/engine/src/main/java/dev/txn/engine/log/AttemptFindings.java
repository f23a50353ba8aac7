package dev.txn.engine.log;

import dev.txn.api.rows.Column;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Reject;
import java.nio.file.Path;
import java.util.List;

/**
 * Carries an attempt's results to the log: the decision, the columns, the rejects and the dedupe
 * keys.
 *
 * @param folder the attempt's folder, whose files hold the results that are too large for {@code
 *     decision}
 */
public record AttemptFindings(
    Prepared decision, List<Column> columns, Path folder, StreamFindings streams) {
  /** Returns the file with one {@link Reject} per line. It exists only if there are rejects. */
  public static Path rejectsIn(Path folder) {
    return folder.resolve("rejects");
  }

  /** Returns the file with the hash of each kept dedupe key, one per line. */
  public static Path keptKeysIn(Path folder) {
    return folder.resolve("keys-kept");
  }

  /**
   * Returns the file of dropped dedupe keys. Each line has a key's hash, a comma, and the other
   * txid that holds the key.
   */
  public static Path droppedKeysIn(Path folder) {
    return folder.resolve("keys-dropped");
  }
}
