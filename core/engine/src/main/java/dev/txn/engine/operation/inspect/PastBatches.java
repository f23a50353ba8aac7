package dev.txn.engine.operation.inspect;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.settings.NameFilter;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.pipeline.FilePosition;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Query;
import dev.txn.engine.process.AttemptOutcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Reads past transactions again, into the Parquet files that {@code txn query} shows as {@code
 * batch(N)}.
 */
final class PastBatches {
  private PastBatches() {}

  /** Writes a file for each transaction into {@code folder}, and returns the files by txid. */
  static Map<Long, Path> stage(
      Pipeline pipeline, CommandContext context, TransactionLog log, Set<Long> txids, Path folder) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          ReplayScope scope = new ReplayScope(pipeline, context, false, false);

          Map<Long, Path> files = new TreeMap<>();
          try (DryRun dryRun =
              new DryRun(
                  pipeline
                      .withTransform(
                          pipeline
                              .transform()
                              .withOnlyQuery(
                                  Query.wholeBatch("batch", FilePosition.START),
                                  Encoding.PARQUET,
                                  NameFilter.ALL))
                      .withPolicy(pipeline.policy().rejectingAll()),
                  context,
                  log)) {
            for (long txid : txids) {
              Transaction transaction = log.get(txid);
              if (transaction.status() == Status.RETRACTED) {
                throw new TxnException(
                    ErrorCode.WRONG_TRANSACTION,
                    "transaction " + txid + " was retracted by a rewind",
                    "later transactions have its input; txn inspect lists them");
              }
              AttemptOutcome.Staged staged =
                  dryRun.stage(
                      transaction,
                      transaction.prepared() == null
                          ? DryRun.columns(pipeline, context, log)
                          : scope.columnsOf(transaction, log),
                      pinned -> pinned);
              warnIfNotAsCommitted(staged, transaction, log, context);
              List<StagedFile> staging = staged.outputs().get(0).files();
              if (staging.isEmpty()) {
                throw new TxnException(
                    ErrorCode.WRONG_TRANSACTION,
                    "transaction " + transaction.txid() + " has no good record",
                    "its bad ones are in the table rejects");
              }
              files.put(
                  transaction.txid(),
                  Files.move(
                      staging.get(0).toRowFile(staged.request().folder()).path(),
                      folder.resolve(transaction.txid() + ".parquet")));
            }
          }
          return files;
        });
  }

  private static void warnIfNotAsCommitted(
      AttemptOutcome.Staged staged,
      Transaction transaction,
      TransactionLog log,
      CommandContext context)
      throws IOException {
    String batch = "batch(" + transaction.txid() + ")";
    String bad =
        staged.input().rejected() == 0
            ? ""
            : ", less " + staged.input().rejected() + " that are bad";
    if (transaction.prepared() == null) {
      context
          .listener()
          .note(
              batch + " was never committed, and has the records that the source gives now" + bad);
    } else if (!staged.compareWithLog(log, transaction).isUnchanged()) {
      context
          .listener()
          .note(
              batch
                  + " is read with today's columns and dedupe, and has other records than were"
                  + " committed"
                  + bad);
    }
  }
}
