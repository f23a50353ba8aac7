package dev.txn.api.output;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** A committer that can show what its destination now holds of one transaction. */
public interface ReadableCommitter extends Committer {
  /**
   * Finds the rows of {@code txid}, and changes nothing at the destination.
   *
   * @param scratchFolder an empty folder, for a destination whose rows are not local files
   * @return files with those rows, which the engine only reads; none if the destination has none
   */
  List<RowFile> readBack(long txid, Path scratchFolder) throws IOException;

  /** The transactions that the destination has rows of. */
  Set<Long> heldTxids() throws IOException;

  /**
   * False for a destination that, as it is, has no record of which rows are whose. It is then
   * neither read back nor replaced.
   */
  default boolean tellsTransactionsApart() throws IOException {
    return true;
  }

  /**
   * Whether {@link #readBack} gives CSV in the destination's own spelling, with bytes as {@code
   * \x00ff}, and perhaps with more columns. The engine then casts each value to the type that it
   * was staged with.
   */
  default boolean convertsValues() {
    return false;
  }
}
