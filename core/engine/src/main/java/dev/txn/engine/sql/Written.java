package dev.txn.engine.sql;

import dev.txn.api.output.ResultColumn;
import java.util.List;

/** What an output's query has written. */
public record Written(List<ResultColumn> columns, List<WrittenFile> files) {
  public static final Written NOTHING = new Written(List.of(), List.of());
}
