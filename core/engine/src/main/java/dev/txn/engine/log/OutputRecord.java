package dev.txn.engine.log;

import dev.txn.api.output.Mark;
import java.util.List;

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

  /**
   * The share once the output has it. Only a delivery needs the columns, and the log is kept for
   * good.
   */
  OutputRecord landed() {
    return new OutputRecord(
        new StagedOutput(
            name(), staged.rows(), staged.digest(), staged.files(), List.of(), staged.keying()),
        mark,
        true);
  }

  OutputRecord withdrawn() {
    return new OutputRecord(staged, mark, false);
  }

  public String name() {
    return staged.name();
  }
}
