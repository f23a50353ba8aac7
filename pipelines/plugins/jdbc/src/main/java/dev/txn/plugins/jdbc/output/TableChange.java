package dev.txn.plugins.jdbc.output;

import dev.txn.api.output.Delivery;
import dev.txn.plugins.jdbc.sql.ForeignKeys;
import java.io.IOException;
import java.sql.SQLException;

/**
 * One table's part of a database transaction, in the phases that foreign keys call for. Rows are
 * removed as early as they can be, since a new row may need a unique value of theirs.
 */
interface TableChange {
  TableChange NONE = new TableChange() {};

  /** A delivery whose tables exist, and that can be tried any number of times. */
  record Prepared(TableCommitter committer, Delivery delivery, Start start) {}

  /** Starts a try, once the mark has moved. */
  interface Start {
    /** The pipeline adds {@code offset} to its txids. */
    TableChange begin(long offset, ForeignKeys.Role role) throws SQLException, IOException;
  }

  /**
   * Removes rows, unless other rows may still refer to them. Children come before their parents.
   */
  default void removeEarly() throws SQLException, IOException {}

  /** Inserts and updates rows. Parents come before their children. */
  default void write() throws SQLException, IOException {}

  /** Removes the rows that {@link #removeEarly} has left. Children come before their parents. */
  default void removeLate() throws SQLException, IOException {}
}
