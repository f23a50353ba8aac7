package dev.txn.engine.repair;

import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.sql.files.RowDifference;
import dev.txn.engine.sql.files.RowDigest;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Compares rows in DuckDB, which {@code engine} starts when it is first needed. */
public record SqlRowComparer(Supplier<SqlEngine> engine) implements RowComparer {
  @Override
  public RowDigest digest(List<RowFile> files, RowDigest.Method ofParquet) throws IOException {
    return engine.get().digest(files, ofParquet);
  }

  @Override
  public List<RowFile> convertReadBack(List<RowFile> held, List<ResultColumn> columns) {
    return columns.isEmpty()
        ? held
        : held.stream().map(file -> engine.get().convertReadBack(file, columns)).toList();
  }

  @Override
  public Optional<RowDifference> difference(List<RowFile> before, List<RowFile> after) {
    return engine.get().difference(before, after);
  }
}
