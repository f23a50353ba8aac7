package dev.txn.engine.operation.proof;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.sql.compare.KeyedComparison;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Finds what the streams that come as complete batches were when an output was read. Such a stream
 * has no cursor, so only its earlier batch tells which rows have changed since the last commit.
 */
final class CommittedBatches {
  private final LogReader before;
  private final LogReader after;
  private final DryRun dryRun;
  private final SourceReading live;
  private final Map<Long, Optional<SourceReading>> restaged = new HashMap<>();

  /**
   * {@code before} and {@code after} are the log before and after the outputs were read. {@code
   * dryRun} is over the latter.
   */
  CommittedBatches(LogReader before, LogReader after, DryRun dryRun, SourceReading live) {
    this.before = before;
    this.after = after;
    this.dryRun = dryRun;
    this.live = live;
  }

  /**
   * Returns the output's rows of each batch that it may have held, except batches that equal the
   * live source. The result is empty if one of them cannot be read again.
   */
  Optional<List<KeyedComparison.Staged>> findDiffering(ProofScope.Target output) {
    List<KeyedComparison.Staged> found = new ArrayList<>();
    Set<Map<String, String>> seen = new HashSet<>();
    seen.add(digestsOf(live.staged().input(), output));
    for (Transaction transaction : candidatesFor(output)) {
      if (seen.add(digestsOf(transaction.requirePrepared().input(), output))) {
        Optional<KeyedComparison.Staged> rows =
            restaged
                .computeIfAbsent(transaction.txid(), txid -> restage(transaction))
                .flatMap(reading -> reading.allRowsOf(output.name()).map(reading::locate));
        if (rows.isEmpty()) {
          return Optional.empty();
        }
        found.add(rows.get());
      }
    }
    return Optional.of(found);
  }

  /**
   * The last transaction that had the output's streams, and those that a run has prepared while the
   * outputs were read.
   */
  private List<Transaction> candidatesFor(ProofScope.Target output) {
    Predicate<Transaction> hasStreams =
        each ->
            each.prepared() != null && !digestsOf(each.requirePrepared().input(), output).isEmpty();
    long newest =
        output.streams().stream()
            .flatMap(stream -> before.stream(stream).stream())
            .mapToLong(StreamState::lastTxid)
            .max()
            .orElse(0);
    return Stream.concat(
            before
                .findNewest(
                    newest,
                    hasStreams.and(
                        each ->
                            each.status() == Status.COMMITTED
                                || each.shareOf(output.name())
                                    .filter(OutputShare::delivered)
                                    .isPresent()))
                .stream(),
            after.transactionsFrom(before.totals().oldestUnfinished()).filter(hasStreams))
        .toList();
  }

  /** The digest of each of the output's streams that the outputs took, in the input. */
  private static Map<String, String> digestsOf(BatchInput input, ProofScope.Target output) {
    Map<String, String> digests = new HashMap<>();
    input.streams().stream()
        .filter(
            stream ->
                output.streams().contains(stream.name()) && stream.use() != StreamInput.Use.NONE)
        .forEach(stream -> digests.put(stream.name(), stream.digest()));
    return digests;
  }

  private Optional<SourceReading> restage(Transaction transaction) {
    try {
      return Optional.of(
          new SourceReading(
              dryRun.stage(transaction, live.staged().columns(), CommittedBatches::fromKeptInput)));
    } catch (TxnException e) {
      // Today's SQL and columns need not fit an earlier batch.
      if (e.fault() == Fault.SOURCE_CHANGED
          || e.code() == ErrorCode.SQL_FAILED
          || e.code() == ErrorCode.COLUMN_MISMATCH) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /**
   * Joins today's lookups, as the live reading did, so that only a change of the source makes a key
   * differ.
   */
  private static PinnedInput fromKeptInput(PinnedInput pinned) {
    if (pinned.kept() == null) {
      throw new TxnException(ErrorCode.SOURCE_GONE, "the input is no longer kept");
    }
    return pinned.withAnyLookups();
  }
}
