package dev.txn.engine.process;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.engine.sql.files.RowDifference;
import dev.txn.engine.sql.files.RowDigest;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Runs attempts in the background. One thread calls all its methods. */
public interface Processor extends AutoCloseable {
  /** Starts an attempt, and returns at once. */
  void start(AttemptRequest request);

  /** Asks an attempt to end. Its outcome may still arrive, and the caller then ignores it. */
  void cancel(AttemptRequest request);

  /**
   * Waits for any attempt to end, and returns its outcome; empty if none ends within the given
   * time.
   */
  Optional<AttemptOutcome> await(Duration maxWait);

  /** Digests files of rows in the same way as staged files. */
  RowDigest digest(List<RowFile> files) throws IOException;

  /**
   * Converts rows read back from a database into the form in which they were staged, with these
   * columns.
   */
  default List<RowFile> convertReadBack(List<RowFile> held, List<ResultColumn> columns) {
    return held;
  }

  /** Compares the rows of two sets of files. The result is empty if they cannot be compared. */
  Optional<RowDifference> difference(List<RowFile> before, List<RowFile> after);

  /** Cancels the attempts that are still running. */
  @Override
  void close();
}
