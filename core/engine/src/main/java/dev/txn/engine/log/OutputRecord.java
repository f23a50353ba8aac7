package dev.txn.engine.log;

import dev.txn.api.output.Mark;

/**
 * One output's share of a transaction.
 *
 * @param mark what the destination shows once it has the rows
 * @param delivered whether that is known to have happened
 */
public record OutputRecord(StagedOutput staged, Mark mark, boolean delivered) {
  OutputRecord named(String name) {
    return new OutputRecord(
        new StagedOutput(
            name,
            staged.rows(),
            staged.digest(),
            staged.files(),
            staged.columns(),
            staged.keying()),
        mark,
        delivered);
  }

  OutputRecord landed() {
    return new OutputRecord(staged, mark, true);
  }

  OutputRecord withdrawn() {
    return new OutputRecord(staged, mark, false);
  }

  public String name() {
    return staged.name();
  }
}
