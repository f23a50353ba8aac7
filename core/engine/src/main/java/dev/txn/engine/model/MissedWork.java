package dev.txn.engine.model;

import static java.util.Objects.requireNonNullElse;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Records that an output lacks a change which only a person can make: an erasure that has not
 * reached it, a withheld transaction that may have had new input, or a change of a database that a
 * keyed output has not got.
 *
 * @param txid the transaction that has the change; null for an erasure
 * @param isReported whether a run has warned of it
 * @param needsAllRows whether the output lacks the change even if it has that transaction
 * @param mendedBy the later transaction that has a complete batch for the output; null if none has
 * @param laterTxids further transactions that the output lacks
 */
public record MissedWork(
    String output,
    @Nullable Long txid,
    RunFailure warning,
    boolean isReported,
    boolean needsAllRows,
    @Nullable Long mendedBy,
    List<Long> laterTxids) {
  public MissedWork {
    laterTxids = requireNonNullElse(laterTxids, List.of());
  }

  public static MissedWork unreported(
      String output, @Nullable Long txid, Instant at, String message, String hint) {
    return new MissedWork(
        output,
        txid,
        new RunFailure(at, message, hint + ". txn adopt accepts the output as it is", null),
        false,
        false,
        null,
        List.of());
  }

  public MissedWork asReported() {
    return new MissedWork(output, txid, warning, true, needsAllRows, mendedBy, laterTxids);
  }

  public MissedWork needingAllRows() {
    return new MissedWork(output, txid, warning, isReported, true, mendedBy, laterTxids);
  }

  public MissedWork since(@Nullable Long earlier) {
    return new MissedWork(output, earlier, warning, isReported, needsAllRows, mendedBy, laterTxids);
  }

  public MissedWork alsoLacking(List<Long> later) {
    return new MissedWork(output, txid, warning, isReported, needsAllRows, mendedBy, later);
  }

  public MissedWork withMendedBy(long later) {
    return new MissedWork(output, txid, warning, isReported, needsAllRows, later, laterTxids);
  }
}
