package dev.txn.engine.operation;

import dev.txn.api.rows.Column;
import dev.txn.engine.log.LogContents;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Problem;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices that declaring some {@code columns} leaves out others, which txn had guessed and the
 * outputs have been getting.
 */
final class LostColumns {
  private LostColumns() {}

  /** There is a warning until a transaction has been committed without them. */
  static Optional<Problem> find(Pipeline pipeline, @Nullable LogContents log) {
    ColumnRules rules = pipeline.source().columns();
    if (log == null || rules.declared().isEmpty() || rules.extra() == ColumnRules.Extra.ADD) {
      return Optional.empty();
    }
    List<String> lost =
        log.find(log.progress().lastCommitted()).stream()
            .flatMap(last -> log.columns(last.requirePrepared().columns()).stream())
            .filter(column -> column.guessed() && !rules.declares(column))
            .map(Column::name)
            .toList();
    return lost.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Problem(
                pipeline.source().place(),
                "\"columns\" leaves out "
                    + String.join(", ", lost)
                    + ", which earlier transactions had, so new rows will lack "
                    + (lost.size() == 1 ? "it" : "them"),
                "to keep every column that you do not declare, set \"extra_columns: add\" in the"
                    + " emitter"));
  }
}
