package dev.txn.engine.operation.session;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.api.rows.DataType;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.ColumnRules;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.rows.ErasedRecords;
import dev.txn.engine.rows.Erasures;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Refuses columns by which the records of erased people can no longer be left out. */
public final class ErasedColumnGuard {
  private ErasedColumnGuard() {}

  /** Throws if the declared columns lack one that people were erased by. */
  static void requireDeclared(Pipeline pipeline, TransactionLog log) {
    for (Erasures.Entry entry : log.erasureLog().all().entries()) {
      if (pipeline.hasStreams()) {
        for (StreamState stream : log.streams()) {
          List<Column> known = log.columns(stream.columns());
          if (entry.covers(stream.name()) && known.stream().anyMatch(entry::isFor)) {
            requireIn(
                pipeline.ofStream(stream.name(), List.of()).source().columns(),
                known,
                known,
                entry);
          }
        }
      } else if (!entry.names().isEmpty()
          && (!pipeline.source().readsPipeline() || wasRead(entry, log))) {
        requireIn(
            pipeline.source().columns(), lastColumns(pipeline, log), log.learnedColumns(), entry);
      }
    }
  }

  /**
   * Throws if a replay gets records again that were erased, as when the pipeline that is read has
   * renamed their column.
   */
  public static void requireStillLeftOut(
      Transaction transaction, AttemptOutcome.Staged staged, TransactionLog log) {
    BatchInput now = staged.input();
    boolean hasReturned =
        Optional.ofNullable(transaction.prepared())
            .map(Prepared::input)
            .filter(then -> then.erasedCount() > 0 && now.records() > then.records())
            .isPresent();
    if (hasReturned
        && now.erasedCount() == 0
        && now.streams().stream().allMatch(stream -> stream.name().isEmpty())
        && !new ErasedRecords(log.erasureLog().all(), "", staged.columns()).isActive()) {
      throw new TxnException(
          ErrorCode.INCOMPATIBLE_CHANGE,
          "transaction "
              + transaction.txid()
              + " would bring erased records back, since its input no longer has the column that"
              + " they were erased by",
          "nothing was changed. Declare that column under its old name, with \"from\" if its field"
              + " has a new one");
    }
  }

  /** A chain takes over the erasures of columns that it may never have read. */
  private static boolean wasRead(Erasures.Entry entry, TransactionLog log) {
    return log.learnedColumns().stream().anyMatch(entry::isFor)
        || log.lastDefinition().stream()
            .flatMap(last -> log.definition(last.definition()).columns().keySet().stream())
            .anyMatch(entry::isNamed);
  }

  private static void requireIn(
      ColumnRules rules, List<Column> last, List<Column> known, Erasures.Entry entry) {
    // The text 007 and the number 7 are one field, but have two hashes.
    Set<DataType.Category> before =
        last.stream()
            .filter(entry::isFor)
            .map(ErasedColumnGuard::categoryOf)
            .collect(Collectors.toSet());
    Predicate<Column> canMatch =
        column ->
            ErasedRecords.canErase(column.type().dataType())
                && (before.isEmpty() || before.contains(categoryOf(column)));
    boolean isDeclared = rules.declared().stream().anyMatch(entry::isFor);
    if ((isDeclared || !before.isEmpty() || !rules.guessesFields(rules.declared()))
        && rules.effectiveColumns(known).stream().filter(entry::isFor).noneMatch(canMatch)) {
      throw new TxnException(
          ErrorCode.INCOMPATIBLE_CHANGE,
          "people were erased by the column \""
              + entry.names().get(0)
              + "\", and without it their records would come back",
          "nothing was changed. Keep it among \"columns\" with the type that it had, if need be"
              + " with \"from\" or \"optional\". An output's \"sql\" can cast it, or leave it out");
    }
  }

  private static DataType.Category categoryOf(Column column) {
    return column.type().dataType().category();
  }

  /** The columns with the types that the pipeline file last gave them. */
  private static List<Column> lastColumns(Pipeline pipeline, TransactionLog log) {
    List<Column> learned = log.learnedColumns();
    return log.lastDefinition()
        .map(
            last ->
                log.definition(last.definition())
                    .columnsFrom(pipeline.source().columns().declared(), learned))
        .orElse(learned);
  }
}
