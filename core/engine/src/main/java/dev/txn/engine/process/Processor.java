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
  void start(AttemptRequest order);

  /** Asks an attempt to end. Its outcome may still arrive, and the caller then ignores it. */
  void cancel(AttemptRequest order);

  /** The next attempt to end, in any order; empty if none does within {@code patience}. */
  Optional<AttemptOutcome> await(Duration patience);

  /** Digests files of rows in the way that staged ones are. */
  RowDigest digest(List<RowFile> files) throws IOException;

  /** Spells rows that a database has given back as they were staged, with these columns. */
  default List<RowFile> restore(List<RowFile> held, List<ResultColumn> columns) {
    return held;
  }

  /** How the rows of some files differ from those of others; empty if that cannot be told. */
  Optional<RowDifference> difference(List<RowFile> before, List<RowFile> after);

  /** Cancels what still runs. */
  @Override
  void close();
}
