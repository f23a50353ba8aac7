package dev.txn.engine.repair;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.txn.engine.sql.files.RowDifference;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * Reports how the rows that one output holds for a transaction compare with the rows that the
 * current pipeline produces.
 *
 * @param rows the number of rows that the current pipeline produces
 * @param rowsHeld the number of rows that the output had; null if unknown
 * @param sameAsCommitted whether the new rows equal those that the log has on record for the output
 * @param difference null unless the rows differ and both sides can be read
 * @param refused the number of rows that the output refused at the last delivery
 */
public record OutputComparison(
    String name,
    Finding finding,
    long rows,
    @Nullable Long rowsHeld,
    boolean sameAsCommitted,
    @Nullable RowDifference difference,
    long refused) {
  /** What a replay found at one output, or has done about it. */
  public enum Finding {
    /** The output has these rows already. */
    UNCHANGED,
    /** The output lacks the transaction, or some of its partitions. */
    LACKING,
    DELIVERED,
    /** The output holds different rows. */
    DIFFERS,
    REPLACED,
    /** The output cannot be read back, so its rows are unknown. */
    LEFT_ALONE,
    APPENDED,
    /** A later complete batch has replaced the rows, so there is nothing to repair. */
    SUPERSEDED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public boolean needsRepair() {
    return finding == Finding.LACKING || finding == Finding.DIFFERS;
  }

  /** Returns the comparison of superseded rows that a replay replaces after all. */
  public OutputComparison asDiffering() {
    return new OutputComparison(
        name, Finding.DIFFERS, rows, null, sameAsCommitted, difference, refused);
  }

  /** Returns the comparison as it is reported after the replay has been carried out. */
  public OutputComparison afterReplay(boolean append) {
    Finding done =
        switch (finding) {
          case LACKING -> Finding.DELIVERED;
          case DIFFERS -> Finding.REPLACED;
          case LEFT_ALONE -> append ? Finding.APPENDED : finding;
          default -> finding;
        };
    return new OutputComparison(name, done, rows, rowsHeld, sameAsCommitted, difference, refused);
  }
}
