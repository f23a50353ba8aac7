package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RejectLimit;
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
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * {@code txn verify}: holds the log against itself, the inputs and the outputs. It changes nothing,
 * and works beside a writer.
 */
public final class Verify {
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
          // Only the digest matters, so no record may stop the reading, and no SQL runs.
          Pipeline reading =
              pipeline
                  .withTransform(pipeline.transform().withoutQueries())
                  .withPolicy(pipeline.policy().rejectingUpTo(RejectLimit.parse("100%")));
          try (Outputs outputs = new Outputs(pipeline, host)) {
            // Before the log is opened, so that it knows all that a writer has delivered by then.
            Map<String, Set<Long>> held = new HashMap<>();
            outputs
                .destinations()
                .forEach(destination -> held.put(destination.name(), destination.heldTxids()));
            try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
                Rehearsal rehearsal = new Rehearsal(reading, host, log)) {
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
      } else if (transaction != null && prepared != null) {
        committed += transaction.status() == Status.COMMITTED ? 1 : 0;
        records += transaction.status() == Status.COMMITTED ? prepared.input().records() : 0;
        examine(transaction, prepared);
      }
    }
    if (committed != log.progress().committed() || records != log.progress().records()) {
      throw new TxnException(
          Fault.STATE_MISMATCH,
          "the state is damaged: its transactions do not add up to its totals",
          "bring a backup back with txn restore");
    }
    held.forEach(
        (output, txids) ->
            txids.stream()
                .filter(txid -> !isAccountedFor(output, txid))
                .forEach(
                    txid ->
                        differences.add(
                            new Difference(
                                txid, output, "has rows that the log does not know of"))));
    differences.sort(Comparator.comparingLong(Difference::txid));
    return new Result(
        pipeline.name(),
        transactions,
        log.progress().skipped(),
        beyondReplay,
        List.copyOf(differences));
  }

  private void examine(Transaction transaction, Prepared prepared) throws IOException {
    long txid = transaction.txid();
    transactions++;
    LongStream.range(0, prepared.input().rejected()).forEach(index -> log.reject(txid, index));
    try {
      rehearsal.discard(
          rehearsal.stage(
              transaction, pipeline.source().columns().inUse(log.columns(prepared.columns()))));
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
          defectOf(destination, txid, share.staged())
              .ifPresent(defect -> differences.add(new Difference(txid, share.name(), defect)));
        }
      }
    }
  }

  private Optional<String> defectOf(Destination destination, long txid, StagedOutput recorded)
      throws IOException {
    Path scratch = rehearsal.scratch().root().resolve("held");
    Folders.delete(scratch);
    Optional<List<RowFile>> files = destination.readBack(txid, scratch);
    if (files.isEmpty()) {
      return Optional.empty();
    }
    try {
      RowDigest held = rehearsal.processor().digest(files.get());
      return OutputStanding.matches(held, recorded)
          ? Optional.empty()
          : Optional.of(
              files.get().isEmpty()
                  ? "is missing"
                  : "has changed: it holds "
                      + held.rows()
                      + " rows, and "
                      + recorded.rows()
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
                transaction.prepared() != null
                    && transaction.requirePrepared().outputs().stream()
                        .anyMatch(share -> share.name().equals(output)))
        .orElse(txid >= 1 && txid <= log.progress().lastTxid());
  }
}
