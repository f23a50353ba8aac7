package dev.txn.api.output;

import java.time.Instant;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Says what a delivery does besides adding or merging its rows. A committer gets another effect
 * than {@link #PLAIN} only if its factory {@link CommitterFactory#canRemoveRows can remove rows}.
 *
 * @param hasOps whether the staged rows of a keyed output have a last column {@link #OP_COLUMN},
 *     which is not to be stored. Without it, every row's op is {@link Op#MERGE}
 * @param deletedAt the transaction's clock if the output flags deleted rows, and null if it removes
 *     them. The rows then have the column {@link #DELETED_AT_COLUMN}. Deleting a key sets that
 *     column to this time, unless it is set already, and changes no other value. A row that is
 *     flagged counts as absent when a new row is merged with it
 */
public record Effect(Extent extent, boolean hasOps, @Nullable Instant deletedAt) {
  /** Adds or merges the rows, and removes none. */
  public static final Effect PLAIN = new Effect(Extent.PART, false, null);

  /** The column that holds the name of each row's {@link Op}, in lower case. */
  public static final String OP_COLUMN = "_txn_op";

  /** The column that flags a deleted row. */
  public static final String DELETED_AT_COLUMN = "_deleted_at";

  /** How much of the output's content the rows are. */
  public enum Extent {
    /** A part, which adds to what the output holds. */
    PART,
    /**
     * All of it, even if there are no rows. A keyed output takes each row in place of the one that
     * it holds, without merging, and deletes every other key. It does not write a row that is
     * unchanged. For any other output, see {@link SupersedingCommitter}.
     */
    ALL,
    /**
     * As {@link #ALL} for a keyed output, except that a missing key is not deleted: a bad record
     * may stand for it.
     */
    ALL_BUT_REJECTS
  }

  /** What one row does to its key. */
  public enum Op {
    /** Merges the row with the one that the output holds. */
    MERGE,
    /**
     * Takes the place of the row that the output holds, since the key was deleted and came again.
     */
    REPLACE,
    /** Deletes the key, if the output holds it. The row's other values mean nothing. */
    DELETE;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
