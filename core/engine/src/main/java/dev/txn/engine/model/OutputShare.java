package dev.txn.engine.model;

import dev.txn.api.output.Mark;
import java.util.List;

/**
 * One output's share of a transaction.
 *
 * @param mark what the destination shows once it has the rows
 * @param delivered whether that is known to have happened
 * @param outdated whether a replay has since stored another reading of the input, which gives this
 *     output other rows
 */
public record OutputShare(StagedOutput staged, Mark mark, boolean delivered, boolean outdated) {

  /** A share of the reading that the log has. */
  public OutputShare(StagedOutput staged, Mark mark, boolean delivered) {
    this(staged, mark, delivered, false);
  }

  /** The share once the log has a new reading, which gives the outputs these rows. */
  public OutputShare beside(List<StagedOutput> ofNewReading) {
    return new OutputShare(
        staged,
        mark,
        delivered,
        ofNewReading.stream()
            .noneMatch(rows -> rows.name().equals(name()) && rows.hasSameRowsAs(staged)));
  }

  /** Whether the output holds rows of an earlier reading of the input than the log's. */
  public boolean holdsOutdatedRows() {
    return delivered && outdated;
  }

  public OutputShare named(String name) {
    return new OutputShare(
        new StagedOutput(
            name,
            staged.rows(),
            staged.digest(),
            staged.files(),
            staged.columns(),
            staged.keying()),
        mark,
        delivered,
        outdated);
  }

  public OutputShare landed() {
    return new OutputShare(staged, mark, true, outdated);
  }

  public OutputShare withdrawn() {
    return new OutputShare(staged, mark, false, outdated);
  }

  public String name() {
    return staged.name();
  }
}
