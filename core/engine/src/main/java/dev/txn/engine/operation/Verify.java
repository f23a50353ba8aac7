package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.OutputState;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Refused;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.protocol.Destination;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Folders;
import dev.txn.engine.support.Stopped;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * {@code txn verify}: holds the log against itself, the inputs and the outputs. It changes nothing,
 * and works beside a writer.
 */
public final class Verify {
  private static final String STILL_THERE =
      "still has rows of this retracted transaction, since a rewind was given up; a replay across"
          + " it takes them out";

  private final Pipeline pipeline;
  private final TransactionLog log;
  private final Rehearsal rehearsal;
  private final List<Destination> destinations;
  private final List<Difference> differences = new ArrayList<>();
  private long transactions;
  private long beyondReplay;

  /** Something that is not as the log says. {@code output} is null if it is about the input. */
  public record Difference(long txid, @Nullable String output, String message) {}

  /**
   * {@code beyondReplay} counts transactions whose input neither a passing source nor a kept copy
   * has any more.
   */
  public record Result(
      String pipeline,
      long transactions,
      long skipped,
      long beyondReplay,
      List<Difference> differences) {}

  private Verify(
      Pipeline pipeline, TransactionLog log, Rehearsal rehearsal, List<Destination> destinations) {
    this.pipeline = pipeline;
    this.log = log;
    this.rehearsal = rehearsal;
    this.destinations = destinations;
  }

  public static Result execute(Pipeline pipeline, Host host) {
    return host.masking(
        pipeline,
        () -> {
          Target.existing(pipeline.state());

          try (Outputs outputs = new Outputs(pipeline, host)) {
            // Before the log is opened, so that it knows all that a writer has delivered by then.
            Map<String, Set<Long>> held = new HashMap<>();
            outputs
                .destinations()
                .forEach(destination -> held.put(destination.name(), destination.heldTxids()));
            try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
                Rehearsal rehearsal = new Rehearsal(pipeline.forDigestOnly(), host, log)) {
              Check.checkMarks(pipeline, host, log, outputs);
              return new Verify(pipeline, log, rehearsal, outputs.destinations())
                  .everything(held, host);
            }
          }
        });
  }

  private Result everything(Map<String, Set<Long>> held, Host host) throws IOException {
    long committed = 0;
    long records = 0;
    for (long txid = 1; txid < log.progress().oldestUnfinished(); txid++) {
      Transaction transaction = log.find(txid).orElse(null);
      Prepared prepared = transaction == null ? null : transaction.prepared();
      if (host.stopRequested().getAsBoolean()) {
        throw new Stopped();
      } else if (transaction != null && transaction.status() == Status.RETRACTED) {
        transaction.shares().stream()
            .filter(
                share ->
                    share.delivered()
                        && share.staged().keying() != null
                        && share.staged().rows() > 0)
            .forEach(
                share ->
                    differences.add(new Difference(transaction.txid(), share.name(), STILL_THERE)));
      } else if (transaction != null && prepared != null) {
        committed += transaction.status() == Status.COMMITTED ? 1 : 0;
        records += transaction.status() == Status.COMMITTED ? prepared.input().records() : 0;
        examine(transaction, prepared);
      }
    }
    log.stepsLeft()
        .findFirst()
        .ifPresent(
            step ->
                differences.add(
                    new Difference(
                        step.txid(),
                        step.output(),
                        "is where a "
                            + log.intent().orElseThrow().command()
                            + " stands; txn run finishes that")));
    if (committed != log.progress().committed()
        || records != log.progress().records()
        || !log.outputs().stream().allMatch(this::hasAllItsRows)) {
      throw new TxnException(
          Fault.STATE_MISMATCH,
          "the state is damaged: what it holds does not add up to its totals",
          "bring a backup back with txn restore");
    }
    held.forEach(this::findStrays);
    for (Destination destination : destinations) {
      destination
          .alteredTxids()
          .forEach(
              txid ->
                  differences.add(
                      new Difference(
                          txid,
                          destination.name(),
                          "has changed: rows that it last wrote are gone or different")));
    }
    differences.sort(Comparator.comparingLong(Difference::txid));
    return new Result(
        pipeline.name(),
        transactions,
        log.progress().skipped(),
        beyondReplay,
        List.copyOf(differences));
  }

  private void findStrays(String output, Set<Long> txids) {
    for (long txid : txids) {
      if (!isAccountedFor(output, txid)) {
        boolean isRetracted =
            log.find(txid).filter(found -> found.status() == Status.RETRACTED).isPresent();
        differences.add(
            new Difference(
                txid,
                output,
                isRetracted ? STILL_THERE : "has rows that the log does not know of"));
      }
    }
  }

  /** Reads a state output whole, which has RocksDB check every block of it. */
  private boolean hasAllItsRows(OutputState output) {
    return log.tables()
        .find(output.name())
        .map(
            table -> {
              AtomicLong rows = new AtomicLong();
              log.tables().forEachRow(table, row -> rows.incrementAndGet());
              return rows.get() == table.rows();
            })
        .orElse(true);
  }

  private void examine(Transaction transaction, Prepared prepared) throws IOException {
    long txid = transaction.txid();
    transactions++;
    // Reading them is the check.
    log.rejects(transaction).forEach(reject -> {});
    try {
      rehearsal.discard(
          rehearsal.stage(
              transaction,
              pipeline.source().columns().inUse(log.columns(prepared.columns())),
              pins -> pins));
    } catch (TxnException e) {
      if (e.fault() == Fault.SOURCE_CHANGED && !pipeline.source().coordinator().isLasting()) {
        beyondReplay++;
      } else {
        differences.add(new Difference(txid, null, pipeline.secrets().mask(e.getMessage())));
      }
    }
    for (OutputRecord share : prepared.outputs()) {
      for (Destination destination : destinations) {
        if (share.delivered() && destination.name().equals(share.name())) {
          defectOf(destination, txid, share.staged(), transaction.refusedBy(share.name()))
              .ifPresent(defect -> differences.add(new Difference(txid, share.name(), defect)));
        } else if (destination.name().equals(share.name())
            && transaction.status() == Status.COMMITTED
            && share.staged().rows() > 0) {
          differences.add(
              new Difference(
                  txid, share.name(), "may lack its rows, since a replay was not finished"));
        }
      }
    }
  }

  private Optional<String> defectOf(
      Destination destination, long txid, StagedOutput recorded, Refused refused)
      throws IOException {
    Path scratch = rehearsal.scratch().root().resolve("held");
    Folders.delete(scratch);
    Optional<List<RowFile>> files = destination.readBack(txid, scratch);
    if (files.isEmpty() || (files.get().isEmpty() && refused.rows() == recorded.rows())) {
      return Optional.empty();
    }
    try {
      RowDigest held =
          rehearsal
              .processor()
              .digest(
                  destination.convertsValues()
                      ? rehearsal.processor().restore(files.get(), recorded.columns())
                      : files.get());
      return held.plus(new RowDigest(refused.rows(), refused.digestSum()))
              .isOf(recorded.rows(), recorded.digest())
          ? Optional.empty()
          : Optional.of(
              files.get().isEmpty()
                  ? "is missing"
                  : held.rows() == recorded.rows() - refused.rows()
                      ? "has changed: it holds as many rows as were delivered, but other values"
                      : "has changed: it holds "
                          + held.rows()
                          + " rows, and "
                          + (recorded.rows() - refused.rows())
                          + " were delivered");
    } catch (IOException | TxnException e) {
      return Optional.of("cannot be read: " + Failures.classify(e, Fault.PERMANENT).getMessage());
    }
  }

  /** Rows in a gap that an adoption left are known to be another state's. */
  private boolean isAccountedFor(String output, long txid) {
    return log.find(txid)
        .map(
            transaction ->
                transaction.status() != Status.RETRACTED && transaction.shareOf(output).isPresent())
        .orElse(txid >= 1 && txid <= log.progress().lastTxid());
  }
}
