package dev.txn.api.output;

import dev.txn.api.TxnException;

/**
 * Collects the rows that the destination refuses in one try at a delivery, whatever other rows it
 * holds.
 */
public interface Refusals {
  /**
   * Makes a row a bad record.
   *
   * @param row its position among the staged rows, from 1
   * @param raw its record in the staged file, without the line end
   * @throws TxnException if the pipeline allows no more bad records. The committer then commits
   *     nothing
   */
  void add(long row, String reason, byte[] raw);

  /**
   * Stores the refused rows, even if there are none, replacing those of an earlier try. Call it
   * just before committing the other rows.
   */
  void keep();
}
