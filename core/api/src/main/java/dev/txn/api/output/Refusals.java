package dev.txn.api.output;

import dev.txn.api.TxnException;

/** The rows of one try at a delivery that the destination will not take, whatever else it holds. */
public interface Refusals {
  /**
   * Makes a row a bad record.
   *
   * @param row its place among the staged rows, from 1
   * @param raw its record in the staged file, less the line end
   * @throws TxnException if the pipeline allows no more bad records. The committer then commits
   *     nothing
   */
  void add(long row, String reason, byte[] raw);

  /**
   * Stores them, even if there are none, in place of an earlier try's. Call it just before the
   * other rows are committed.
   */
  void keep();
}
