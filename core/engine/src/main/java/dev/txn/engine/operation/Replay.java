package dev.txn.engine.operation;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.process.LocalProcessor;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.protocol.Deliverer;
import dev.txn.engine.protocol.Reprocessor;
import dev.txn.engine.protocol.Retries;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** {@code txn replay}: emits a past transaction again, and brings each output up to date. */
public final class Replay {
  private final Pipeline pipeline;
  private final Host host;

  /** What a replay found at one output, and did about it. */
  public enum Finding {
    /** It has these rows already. */
    UNCHANGED,
    /** It lacked the transaction, and now has it. */
    DELIVERED,
    /** It lacks the transaction, and did not get it because another output differs. */
    LACKING,
    /** It holds other rows than today's pipeline gives. */
    DIFFERS,
    /** It cannot be read back, so nobody knows. */
    LEFT_ALONE;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /**
   * One output's part in a replay.
   *
   * @param rows that today's pipeline gives
   * @param rowsHeld that the output had; null if that cannot be told
   * @param sameAsCommitted whether today's rows are those that the log has on record for it
   */
  public record OutputResult(
      String name, Finding finding, long rows, @Nullable Long rowsHeld, boolean sameAsCommitted) {}

  /** A replay whose input was as committed. */
  public record Result(
      String pipeline,
      long txid,
      long records,
      long rejected,
      String digest,
      List<OutputResult> outputs) {
    public boolean foundDifference() {
      return outputs.stream().anyMatch(output -> output.finding() == Finding.DIFFERS);
    }
  }

  public Replay(Pipeline pipeline, Host host) {
    this.pipeline = pipeline;
    this.host = host;
  }

  /** Delivers the transaction to the outputs that lack it. If any differs, nothing is changed. */
  public Result deliver(long txid) {
    return explainingFailure(
        txid,
        () -> {
          try (WriteAccess writer = new WriteAccess(pipeline, host)) {
            replayable(writer.log(), txid);
            Deliverer deliverer = writer.deliverer();
            deliverer.checkMarks();
            // Its mark is the next that the outputs expect, so it must go first.
            writer
                .log()
                .awaitingCommit()
                .ifPresent(prepared -> host.listener().finished(deliverer.commit(prepared, true)));
            Transaction transaction = writer.log().get(txid);
            Outcome.Staged staged =
                new Reprocessor(
                        writer.processor(),
                        writer.staging(),
                        writer.retries(),
                        pipeline.policy().timeout())
                    .stage(transaction);
            List<OutputResult> outputs = new ArrayList<>();
            for (int i = 0; i < staged.outputs().size(); i++) {
              outputs.add(compare(writer, transaction, staged, i));
            }
            for (int i = 0;
                i < outputs.size() && !resultOf(staged, outputs).foundDifference();
                i++) {
              OutputResult output = outputs.get(i);
              if (output.finding() == Finding.LACKING) {
                deliverer.redeliver(
                    txid,
                    writer.destinations().get(i),
                    staged.outputs().get(i),
                    staged.order().folder());
                outputs.set(
                    i,
                    new OutputResult(
                        output.name(),
                        Finding.DELIVERED,
                        output.rows(),
                        output.rowsHeld(),
                        output.sameAsCommitted()));
              }
            }
            return resultOf(staged, outputs);
          }
        });
  }

  /**
   * Writes the input rows as JSON Lines, once the digest is checked. It takes no lock and changes
   * nothing.
   */
  public Result print(long txid) {
    OutputStream out = host.standardOutput().get();
    return explainingFailure(
        txid,
        () -> {
          Transaction transaction;
          try (TransactionLog log = new StateFolder(pipeline.state()).openForReading()) {
            WriteAccess.requireOwner(pipeline, log.identity());
            transaction = replayable(log, txid);
          }
          Pipeline inputOnly = pipeline.withTransform(pipeline.transform().inputOnly());
          Retries retries = new Retries(pipeline.policy().retry(), host.conditionsFor(pipeline));
          Staging scratch = new Staging(Files.createTempDirectory("txn-replay-"));
          try (LocalProcessor processor =
              new LocalProcessor(inputOnly, host.surroundingsOf(pipeline), scratch.spillFolder())) {
            Outcome.Staged staged =
                new Reprocessor(processor, scratch, retries, pipeline.policy().timeout())
                    .stage(transaction);
            for (StagedFile file : staged.outputs().get(0).files()) {
              Files.copy(file.in(staged.order().folder()).path(), out);
            }
            out.flush();
            return resultOf(staged, List.of());
          } finally {
            scratch.discard(scratch.root(), retries.conditions()::warn);
          }
        });
  }

  private OutputResult compare(
      WriteAccess writer, Transaction transaction, Outcome.Staged staged, int index)
      throws IOException {
    StagedOutput today = staged.outputs().get(index);
    boolean sameAsCommitted =
        transaction.requirePrepared().outputs().stream()
            .map(OutputRecord::staged)
            .anyMatch(
                then -> then.name().equals(today.name()) && then.digest().equals(today.digest()));
    // Where nothing stays, as on standard output, the transaction is always lacking.
    Optional<List<RowFile>> files =
        pipeline.outputs().get(index).committer().destination().isEmpty()
            ? Optional.of(List.of())
            : writer
                .destinations()
                .get(index)
                .readBack(transaction.txid(), staged.order().folder().resolve("held-" + index));
    if (files.isEmpty()) {
      return new OutputResult(
          today.name(), Finding.LEFT_ALONE, today.rows(), null, sameAsCommitted);
    }
    RowDigest held;
    try {
      held = writer.processor().digest(files.get());
    } catch (TxnException unreadable) {
      writer.retries().conditions().warn(unreadable.getMessage());
      return new OutputResult(today.name(), Finding.DIFFERS, today.rows(), null, sameAsCommitted);
    }
    Finding finding =
        held.rows() == today.rows() && held.text().equals(today.digest())
            ? Finding.UNCHANGED
            : files.get().isEmpty() ? Finding.LACKING : Finding.DIFFERS;
    return new OutputResult(today.name(), finding, today.rows(), held.rows(), sameAsCommitted);
  }

  private static Transaction replayable(TransactionLog log, long txid) {
    Transaction transaction = Inspect.existing(log, txid);
    if (transaction.status() == Status.PLANNED) {
      throw new TxnException(Fault.WRONG_USAGE, "it is not finished", "txn run finishes it");
    } else if (transaction.prepared() == null) {
      throw new TxnException(
          Fault.SOURCE_CHANGED,
          "it was skipped before its input was read, so no digest can prove what that was",
          "txn inspect --txid " + txid + " shows what it was to read, and why it failed");
    }
    return transaction;
  }

  private Result resultOf(Outcome.Staged staged, List<OutputResult> outputs) {
    BatchInput input = staged.input();
    return new Result(
        pipeline.name(),
        staged.order().attempt().txid(),
        input.records(),
        input.rejected(),
        input.digest(),
        List.copyOf(outputs));
  }

  private Result explainingFailure(long txid, Callable<Result> replay) {
    try {
      if (!new StateFolder(pipeline.state()).exists()) {
        throw new TxnException(
            Fault.WRONG_USAGE,
            "there is no state in " + pipeline.state(),
            "the pipeline has not run yet; start with txn run");
      }
      return replay.call();
    } catch (PipelineFileException e) {
      throw e;
    } catch (Exception e) {
      throw pipeline
          .secrets()
          .mask(
              Failures.at(
                  "cannot replay transaction " + txid, Failures.classify(e, Fault.PERMANENT)));
    }
  }
}
