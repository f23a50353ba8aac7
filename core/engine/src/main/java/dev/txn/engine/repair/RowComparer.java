package dev.txn.engine.repair;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.engine.sql.files.RowDifference;
import dev.txn.engine.sql.files.RowDigest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Compares the rows that an output holds with the rows that were staged for it. */
public interface RowComparer {
  /** Digests files of rows in the same way as staged files. */
  RowDigest digest(List<RowFile> files, RowDigest.Method ofParquet) throws IOException;

  /**
   * Converts rows read back from a database into the form in which they were staged, with these
   * columns.
   */
  List<RowFile> convertReadBack(List<RowFile> held, List<ResultColumn> columns);

  /** Finds the rows that differ. The result is empty if the files cannot be compared. */
  Optional<RowDifference> difference(List<RowFile> before, List<RowFile> after);
}
