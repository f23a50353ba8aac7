package dev.txn.engine.model;

/**
 * Counts the good and the bad records of one stream, in one transaction or in all that are
 * committed.
 */
public record StreamTotals(long records, long rejected) {
  public static final StreamTotals NONE = new StreamTotals(0, 0);

  public StreamTotals plus(int sign, StreamInput input) {
    return new StreamTotals(records + sign * input.records(), rejected + sign * input.rejected());
  }
}
