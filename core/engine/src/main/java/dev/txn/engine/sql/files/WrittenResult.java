package dev.txn.engine.sql.files;

import dev.txn.api.output.ResultColumn;
import java.util.List;

/** The columns of an output's query, and the files that it has written. */
public record WrittenResult(List<ResultColumn> columns, List<WrittenFile> files) {
  public static final WrittenResult NOTHING = new WrittenResult(List.of(), List.of());
}
