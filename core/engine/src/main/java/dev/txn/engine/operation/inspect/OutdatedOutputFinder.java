package dev.txn.engine.operation.inspect;

import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.sql.SqlEngine;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds outputs whose rows of a transaction come from another input, or other columns, than the log
 * describes. Format 1 did not record that, so {@code txn verify} runs today's SQL to find out.
 */
final class OutdatedOutputFinder implements AutoCloseable {
  private final Pipeline pipeline;
  private final TransactionLog log;
  private final Consumer<Verify.Difference> differences;
  private final DryRun withSql;
  private @Nullable Boolean isSqlRepeatable;

  OutdatedOutputFinder(
      Pipeline pipeline,
      CommandContext context,
      TransactionLog log,
      Consumer<Verify.Difference> differences) {
    this.pipeline = pipeline;
    this.log = log;
    this.differences = differences;
    this.withSql = new DryRun(pipeline, context, log);
  }

  /**
   * Reports the outputs whose rows differ from today's result, provided that another output matches
   * it. If no output matches, a setting that format 1 did not store has changed, and no output lags
   * behind the others.
   */
  void reportOutputsWithOtherRows(Transaction transaction, List<Column> columns)
      throws IOException {
    if (!isSqlRepeatable()) {
      return;
    }
    stageWithSql(transaction, columns)
        .filter(
            now ->
                comparableShares(transaction)
                    .anyMatch(share -> share.staged().rows() > 0 && now.hasRowsOf(share)))
        .ifPresent(
            now ->
                comparableShares(transaction)
                    .filter(share -> !share.outdated() && !now.hasRowsOf(share))
                    .forEach(
                        share ->
                            differences.accept(
                                new Verify.Difference(
                                    transaction.txid(),
                                    share.name(),
                                    "has other rows than the input in the log gives, perhaps those"
                                        + " of an older input"))));
  }

  /**
   * Reports the outputs whose rows were produced with today's column types, while the log has the
   * rejects of the earlier types.
   */
  void reportOutputsNewerThanRejects(Transaction transaction, List<Column> columns, Definition then)
      throws IOException {
    List<Column> earlier = columns.stream().map(then::withDeclaredType).toList();
    Optional<Rows> before = stageWithSql(transaction, earlier).filter(Rows::hasStoredAccount);
    Optional<Rows> now = before.isEmpty() ? before : stageWithSql(transaction, columns);
    now.ifPresent(
        rows ->
            comparableShares(transaction)
                .filter(share -> rows.hasRowsOf(share) && !before.orElseThrow().hasRowsOf(share))
                .forEach(
                    share ->
                        differences.accept(
                            new Verify.Difference(
                                transaction.txid(),
                                share.name(),
                                "has the rows of today's columns, but the log has the rejects of"
                                    + " earlier ones, so a record may be in neither"))));
  }

  /**
   * The rows that today's SQL gives each output, and whether the SQL got the same records as the
   * log says it got before.
   */
  private record Rows(List<StagedOutput> outputs, boolean hasStoredAccount) {
    boolean hasRowsOf(OutputShare share) {
      return outputs.stream()
          .anyMatch(
              each ->
                  each.name().equals(share.name())
                      && each.digest().equals(share.staged().digest()));
    }
  }

  /**
   * Stages the transaction with today's SQL. Returns empty if that SQL fails on it, which does not
   * count as a difference.
   */
  private Optional<Rows> stageWithSql(Transaction transaction, List<Column> columns)
      throws IOException {
    try {
      AttemptOutcome.Staged staged = withSql.stage(transaction, columns, pinned -> pinned);
      Rows rows = new Rows(staged.outputs(), staged.compareWithLog(log, transaction).isUnchanged());
      withSql.discard(staged);
      return Optional.of(rows);
    } catch (TxnException e) {
      return Optional.empty();
    }
  }

  /**
   * Returns the delivered shares whose digests can be compared with the digests of today's rows.
   * That requires the same encoding.
   */
  private Stream<OutputShare> comparableShares(Transaction transaction) {
    return transaction.outputShares().stream()
        .filter(
            share ->
                share.delivered()
                    && pipeline.transform().results().stream()
                        .anyMatch(
                            result ->
                                result.query().name().equals(share.name())
                                    && !result.layout().spreadsheetSafe()
                                    && share.staged().files().stream()
                                        .allMatch(file -> file.encoding() == result.encoding())));
  }

  private boolean isSqlRepeatable() {
    if (isSqlRepeatable == null) {
      isSqlRepeatable =
          pipeline.transform().queries().stream()
                  .allMatch(query -> query.sql().equals(query.written()))
              && SqlEngine.replayHazards(pipeline.transform()).isEmpty();
    }
    return isSqlRepeatable;
  }

  @Override
  public void close() {
    withSql.close();
  }
}
