package dev.txn.engine.repair;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.txn.engine.sql.files.RowDifference;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * How one output stands to the rows that today's pipeline gives for a transaction.
 *
 * @param rows that today's pipeline gives
 * @param rowsHeld that the output had; null if that cannot be told
 * @param sameAsCommitted whether today's rows are those that the log has on record for it
 * @param difference null unless the rows differ and both sides can be read
 * @param refused rows that the output would not take the last time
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
    /** It has these rows already. */
    UNCHANGED,
    /** It lacks the transaction, or some of its partitions. */
    LACKING,
    DELIVERED,
    /** It holds other rows. */
    DIFFERS,
    REPLACED,
    /** It cannot be read back, so nobody knows. */
    LEFT_ALONE,
    APPENDED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public boolean needsRepair() {
    return finding == Finding.LACKING || finding == Finding.DIFFERS;
  }

  /** The standing once the replay is carried out. */
  public OutputComparison afterwards(boolean append) {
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
