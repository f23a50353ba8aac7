package dev.txn.engine.operation.session;

import dev.txn.api.rows.Column;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Problem;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Warns when the declared {@code columns} leave out columns that txn had guessed, and that the
 * outputs have been receiving.
 */
public final class DroppedColumnsWarning {
  private DroppedColumnsWarning() {}

  /**
   * Returns the warning for a run. It applies until a transaction has been committed without the
   * dropped columns.
   */
  public static Optional<Problem> find(Pipeline pipeline, @Nullable LogReader log) {
    return log == null
        ? Optional.empty()
        : find(pipeline, log, log.find(log.totals().lastCommitted()).stream().toList());
  }

  /**
   * Returns the warning if any of the {@code earlier} transactions, such as those of a replay, had
   * a column that is now left out.
   */
  public static Optional<Problem> find(
      Pipeline pipeline, LogReader log, List<Transaction> earlier) {
    ColumnRules rules = pipeline.source().columns();
    if (rules.declared().isEmpty() || rules.extra() == ColumnRules.Extra.ADD) {
      return Optional.empty();
    }
    List<String> lost =
        earlier.stream()
            .map(Transaction::prepared)
            .filter(Objects::nonNull)
            .map(Prepared::columns)
            .distinct()
            .flatMap(key -> log.columns(key).stream())
            .filter(column -> column.guessed() && !rules.declares(column))
            .map(Column::name)
            .distinct()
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
