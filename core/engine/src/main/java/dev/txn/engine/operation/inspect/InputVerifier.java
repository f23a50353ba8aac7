package dev.txn.engine.operation.inspect;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.pipeline.Dedupe;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Txids;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Reads each transaction's input again for {@code txn verify}. It checks the input's digest, and
 * that the log is right about what became of each record: passed to SQL, rejected, or dropped as a
 * duplicate.
 */
final class InputVerifier implements AutoCloseable {
  private final Pipeline pipeline;
  private final Definition currentDefinition;
  private final TransactionLog log;
  private final Consumer<Verify.Difference> differences;
  private final DryRun withoutSql;

  private final DryRun digestOnly;
  private final OutdatedOutputFinder outdatedOutputs;
  private final List<Long> txidsWithOtherRejects = new ArrayList<>();
  private final List<Long> readFromKeptCopy = new ArrayList<>();
  private final Function<Transaction, Optional<Path>> keptInputFinder;

  private long beyondReplay;

  InputVerifier(
      Pipeline pipeline,
      CommandContext context,
      TransactionLog log,
      Consumer<Verify.Difference> differences) {
    this.pipeline = pipeline;
    this.currentDefinition = pipeline.definition();
    this.log = log;
    this.differences = differences;
    this.keptInputFinder = new StateFolder(pipeline.state()).staging().findKeptInput();
    Pipeline lenient = pipeline.withPolicy(pipeline.policy().rejectingAll());
    this.withoutSql =
        new DryRun(lenient.withTransform(pipeline.transform().dedupeOnly()), context, log);
    this.outdatedOutputs = new OutdatedOutputFinder(lenient, context, log, differences);
    this.digestOnly = new DryRun(pipeline.forDigestOnly(), context, log);
  }

  /** Examines a finished transaction that was prepared. */
  void examine(Transaction transaction) throws IOException {
    // Reading the rejects makes RocksDB verify their checksums, even if the input is gone.
    log.rejects(transaction).forEach(reject -> {});
    Definition then = log.definition(transaction.requirePrepared().definition());
    // The dedupe keys of a transaction that no output has do not count, so later transactions may
    // hold those keys now. Its duplicates then cannot be checked.
    boolean hasAccount = transaction.isLive() || then.dedupeKey().isEmpty();
    try {
      if (!hasAccount || !hasDedupeColumns(transaction)) {
        digestOnly.discard(digestOnly.stage(transaction, columnsOf(transaction), pinned -> pinned));
        if (hasAccount) {
          txidsWithOtherRejects.add(transaction.txid());
        }
      } else {
        verifyRecordAccount(transaction, then);
      }
    } catch (TxnException e) {
      if (e.fault() == Fault.SOURCE_CHANGED
          && (!pipeline.source().coordinator().isLasting() || hasReplacedExport(transaction))) {
        beyondReplay++;
      } else {
        differences.accept(new Verify.Difference(transaction.txid(), null, e.getMessage()));
      }
    }
  }

  long beyondReplay() {
    return beyondReplay;
  }

  List<String> describeUnexamined() {
    List<String> sentences = new ArrayList<>();
    if (!readFromKeptCopy.isEmpty()) {
      sentences.add(
          "The source of "
              + Txids.describe(readFromKeptCopy)
              + ", whose kept copy was read in its place.");
    }
    if (!txidsWithOtherRejects.isEmpty()) {
      sentences.add(
          "The rejects and duplicates of "
              + Txids.describe(txidsWithOtherRejects)
              + ", since today's columns or dedupe give other ones. A replay applies today's.");
    }
    return sentences;
  }

  @Override
  public void close() {
    withoutSql.close();
    outdatedOutputs.close();
    digestOnly.close();
  }

  private void verifyRecordAccount(Transaction transaction, Definition then) throws IOException {
    AttemptOutcome.Staged staged = readAgain(transaction);
    boolean isUnchanged = staged.compareWithLog(log, transaction).isUnchanged();
    BatchInput stored = transaction.requirePrepared().input();
    // State format 1 did not store every setting that decides rejects, so in that format only a
    // difference in duplicates proves a fault.
    boolean isProof =
        then.sections() != null
            || (stored.rejected() == staged.input().rejected()
                && !Objects.equals(stored.dedupe(), staged.input().dedupe()));
    withoutSql.discard(staged);
    if (isUnchanged) {
      // State format 1 did not store which outputs a replay with --output left outdated.
      if (then.sections() == null
          && transaction.outputShares().size() > 1
          && then.stagesSameRowsAs(currentDefinition)) {
        outdatedOutputs.reportOutputsWithOtherRows(transaction, columnsOf(transaction));
      }
    } else if (isProof && then.keepsSameRecordsAs(currentDefinition)) {
      differences.accept(
          new Verify.Difference(
              transaction.txid(),
              null,
              "its input gives other rejects or duplicates than the log has, so records may be lost"
                  + " or repeated"));
    } else {
      txidsWithOtherRejects.add(transaction.txid());
      outdatedOutputs.reportOutputsNewerThanRejects(transaction, columnsOf(transaction), then);
    }
  }

  /**
   * Reads a transaction's input again. A source that is meant to retain its input is read even if
   * there is a kept copy, since the source may have changed.
   */
  private AttemptOutcome.Staged readAgain(Transaction transaction) {
    if (pipeline.source().coordinator().isLasting()
        && keptInputFinder.apply(transaction).isPresent()) {
      try {
        return withoutSql.stage(transaction, columnsOf(transaction), PinnedInput::fromSource);
      } catch (TxnException e) {
        if (e.fault() == Fault.SOURCE_CHANGED && hasOtherContent(transaction)) {
          differences.accept(new Verify.Difference(transaction.txid(), null, e.getMessage()));
          return withoutSql.stage(transaction, columnsOf(transaction), pinned -> pinned);
        }
      }
    }
    AttemptOutcome.Staged staged =
        withoutSql.stage(transaction, columnsOf(transaction), pinned -> pinned);
    if (staged.request().pinned().kept() != null) {
      readFromKeptCopy.add(transaction.txid());
    }
    return staged;
  }

  /**
   * Whether the source now has different content for the transaction. False if the input is gone,
   * or if a later transaction has read that content as new input.
   */
  private boolean hasOtherContent(Transaction transaction) {
    try {
      AttemptOutcome.Staged now =
          digestOnly.stage(transaction, columnsOf(transaction), pinned -> PinnedInput.NONE);
      digestOnly.discard(now);
      return log.transactionsFrom(transaction.txid() + 1)
          .map(Transaction::prepared)
          .filter(Objects::nonNull)
          .allMatch(later -> Collections.disjoint(later.input().parts(), now.input().parts()));
    } catch (TxnException e) {
      return false;
    }
  }

  /**
   * Whether a later complete batch has taken the place of one of the transaction's. Its file may
   * then be overwritten or deleted.
   */
  private boolean hasReplacedExport(Transaction transaction) {
    List<String> streams = completeStreamsOf(transaction);
    return !streams.isEmpty()
        && log.transactionsFrom(transaction.txid() + 1)
            .filter(later -> later.isLive() && later.prepared() != null)
            .anyMatch(later -> !Collections.disjoint(streams, completeStreamsOf(later)));
  }

  private static List<String> completeStreamsOf(Transaction transaction) {
    return transaction.requirePrepared().input().streams().stream()
        .filter(
            stream ->
                !stream.isResync() && (stream.isWhole() || stream.use() == StreamInput.Use.NONE))
        .map(StreamInput::name)
        .toList();
  }

  private boolean hasDedupeColumns(Transaction transaction) {
    Dedupe dedupe = pipeline.transform().dedupe();
    List<Column> columns = pipeline.transform().withColumns(columnsOf(transaction)).batchColumns();
    return dedupe == null
        || dedupe.key().stream()
            .allMatch(
                key -> columns.stream().anyMatch(column -> column.name().equalsIgnoreCase(key)));
  }

  private List<Column> columnsOf(Transaction transaction) {
    return pipeline
        .source()
        .columns()
        .effectiveColumns(log.columns(transaction.requirePrepared().columns()));
  }
}
