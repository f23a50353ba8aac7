package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.StagedFile;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.PipelineFileException;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.protocol.Reprocessor;
import dev.txn.engine.sql.RowDigest;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code txn replay}: emits a past transaction again, and brings each output up to date. */
public final class Replay {
  private final Pipeline pipeline;
  private final Host host;

  /** What a replay found at one output, and did about it. */
  public enum Finding {
    /** It has these rows already. */
    UNCHANGED,
    /** It lacked the transaction, or some of its partitions, and now has it all. */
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

  /** How an output stands to today's rows. {@code lacking} is the part of them that it needs. */
  private record Standing(Finding finding, @Nullable Long rowsHeld, StagedOutput lacking) {}

  public Replay(Pipeline pipeline, Host host) {
    this.pipeline = pipeline;
    this.host = host;
  }

  /** Delivers the transaction to the outputs that lack it. If any differs, nothing is changed. */
  public Result deliver(long txid) {
    return explainingFailure(
        txid,
        () -> {
          try (WriteAccess access = new WriteAccess(pipeline, host)) {
            replayable(access.log(), txid);
            access.deliverer().checkMarks();
            // Its mark is the next that the outputs expect, so it must go first.
            access.loop(access.services(), 1).finishPrepared();
            return bringUpToDate(access, access.log().get(txid));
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
          Pipeline inputOnly = pipeline.withTransform(pipeline.transform().inputOnly());
          try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
              Rehearsal rehearsal = new Rehearsal(inputOnly, host, log)) {
            Transaction transaction = replayable(log, txid);
            Outcome.Staged staged = rehearsal.stage(transaction, columnsOf(transaction, log));
            for (StagedFile file : staged.outputs().get(0).files()) {
              Files.copy(file.in(staged.order().folder()).path(), out);
            }
            out.flush();
            return resultOf(staged, List.of());
          }
        });
  }

  private Result bringUpToDate(WriteAccess access, Transaction transaction) throws IOException {
    List<Column> columns = columnsOf(transaction, access.log());
    if (!columns.equals(access.columns())
        && !SqlEngine.problems(pipeline.transform().withColumns(columns)).isEmpty()) {
      columns = access.columns();
    }
    Outcome.Staged staged =
        new Reprocessor(
                access.processor(), access.staging(), access.retries(), pipeline.policy().timeout())
            .stage(transaction, columns);
    List<Standing> standings = new ArrayList<>();
    for (int i = 0; i < staged.outputs().size(); i++) {
      standings.add(compare(access, staged, i));
    }
    boolean anyDiffers =
        standings.stream().anyMatch(standing -> standing.finding() == Finding.DIFFERS);
    List<OutputResult> outputs = new ArrayList<>();
    for (int i = 0; i < standings.size(); i++) {
      Standing standing = standings.get(i);
      StagedOutput today = staged.outputs().get(i);
      boolean delivers = standing.finding() == Finding.LACKING && !anyDiffers;
      if (delivers) {
        access
            .deliverer()
            .redeliver(
                transaction.txid(),
                access.destinations().get(i),
                today,
                standing.lacking(),
                staged.order().folder());
      }
      outputs.add(
          new OutputResult(
              today.name(),
              delivers ? Finding.DELIVERED : standing.finding(),
              today.rows(),
              standing.rowsHeld(),
              transaction.requirePrepared().outputs().stream()
                  .map(OutputRecord::staged)
                  .anyMatch(
                      then ->
                          then.name().equals(today.name())
                              && then.digest().equals(today.digest()))));
    }
    return resultOf(staged, outputs);
  }

  /**
   * Today's declared columns, but the guesses as they then stood: a later one would change every
   * row.
   */
  private List<Column> columnsOf(Transaction transaction, TransactionLog log) {
    return pipeline.source().columns().inUse(log.columns(transaction.requirePrepared().columns()));
  }

  private Standing compare(WriteAccess access, Outcome.Staged staged, int index)
      throws IOException {
    StagedOutput today = staged.outputs().get(index);
    Path folder = staged.order().folder();
    // Where nothing stays, as on standard output, the transaction is always lacking.
    Optional<List<RowFile>> files =
        pipeline.outputs().get(index).committer().destination().isEmpty()
            ? Optional.of(List.of())
            : access
                .destinations()
                .get(index)
                .readBack(staged.order().attempt().txid(), folder.resolve("held-" + index));
    if (files.isEmpty()) {
      return new Standing(Finding.LEFT_ALONE, null, today);
    }
    RowDigest held;
    try {
      held = access.processor().digest(files.get());
    } catch (IOException | TxnException unreadable) {
      access
          .retries()
          .conditions()
          .warn(Failures.classify(unreadable, Fault.PERMANENT).getMessage());
      return new Standing(Finding.DIFFERS, null, today);
    }
    if (matches(held, today)) {
      return new Standing(Finding.UNCHANGED, held.rows(), today);
    }
    Set<String> partitions =
        files.get().stream().map(RowFile::partition).collect(Collectors.toSet());
    List<StagedFile> absent =
        today.files().stream().filter(file -> !partitions.contains(file.partition())).toList();
    RowDigest rest =
        access.processor().digest(absent.stream().map(file -> file.in(folder)).toList());
    return new Standing(
        matches(held.plus(rest), today) ? Finding.LACKING : Finding.DIFFERS,
        held.rows(),
        new StagedOutput(today.name(), rest.rows(), rest.text(), absent));
  }

  private static boolean matches(RowDigest digest, StagedOutput output) {
    return digest.rows() == output.rows() && digest.text().equals(output.digest());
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
      Target.existing(pipeline.state());
      return host.masking(pipeline, replay);
    } catch (PipelineFileException e) {
      throw e;
    } catch (TxnException e) {
      throw Failures.at("cannot replay transaction " + txid, e);
    }
  }
}
