package dev.txn.api.output;

import java.util.List;

/** The result of an output's query, on local disk until the commit returns. */
public interface StagedRows {
  /** The number of rows. */
  long count();

  /**
   * The files that hold the rows, in order; empty if there are no rows. A committer only reads
   * them. They have the encoding that was named when the transaction was prepared, even if the
   * settings changed since.
   */
  List<RowFile> files();

  /**
   * Starts a list of the rows that the destination will not take. Each try at a delivery starts its
   * own.
   */
  default Refusals refusals() {
    throw new UnsupportedOperationException("these rows cannot be refused");
  }

  /** The columns of the rows, in order. The list may be empty if there are no rows. */
  default List<ResultColumn> columns() {
    return List.of();
  }

  /** What the delivery does besides adding or merging these rows. */
  default Effect effect() {
    return Effect.PLAIN;
  }
}
