package dev.txn.engine.operation.inspect;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.MarkCheck;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.StoppedException;
import dev.txn.engine.support.Txids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs {@code txn verify}, which checks the log against its own totals, the inputs and the outputs.
 * It changes nothing, and works while a writer runs: a difference counts only if its transaction
 * was the same before and after it was examined.
 */
public final class Verify {
  private Verify() {}

  /**
   * A mismatch between the log and an input or an output. {@code output} is null if it concerns the
   * input.
   */
  public record Difference(long txid, @Nullable String output, String message) {}

  /**
   * The findings of the verification.
   *
   * @param lacking how many of the {@code skipped} transactions may be missing from some output
   * @param beyondReplay how many transactions cannot be read again, since the source does not
   *     retain its input and no kept copy is left
   * @param hasExtraRows whether some differences are rows that the log does not know
   * @param leftOut what else was not examined, one sentence each
   */
  public record Result(
      String pipeline,
      long transactions,
      long skipped,
      long lacking,
      long beyondReplay,
      List<Difference> differences,
      boolean hasExtraRows,
      List<String> leftOut) {}

  public static Result execute(Pipeline pipeline, CommandContext context) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          StateFolder state = CommandTarget.requireState(pipeline.state());
          try (OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
            MarkCheck.requireMatchingMarks(pipeline, context, outputs);
            try (TransactionLog log = requireNonNull(DryRun.openLogIfAny(pipeline))) {
              outputs
                  .withStreamsOf(log)
                  .destinations()
                  .forEach(each -> each.attachState(log, state.staging(), false));
              return examine(pipeline, context, log, outputs);
            }
          }
        });
  }

  private static Result examine(
      Pipeline pipeline, CommandContext context, TransactionLog log, OpenOutputs outputs)
      throws IOException {
    List<Difference> differences = new ArrayList<>();
    List<String> leftOut = new ArrayList<>();
    try (InputVerifier inputs = new InputVerifier(pipeline, context, log, differences::add);
        DryRun dryRun = new DryRun(pipeline, context, log)) {
      OutputVerifier held = new OutputVerifier(log, outputs.declared(), dryRun, differences::add);
      long examined = 0;
      long lacking = 0;
      long committed = 0;
      long records = 0;
      long rejected = 0;
      for (Iterator<Transaction> all =
              log.transactionsFrom(1)
                  .takeWhile(each -> each.txid() < log.totals().oldestUnfinished())
                  .iterator();
          all.hasNext(); ) {
        Transaction transaction = all.next();
        if (context.stopRequested().getAsBoolean()) {
          throw new StoppedException();
        } else if (transaction.prepared() != null && transaction.status() != Status.RETRACTED) {
          inputs.examine(transaction);
          examined++;
        }
        held.examine(transaction);
        if (transaction.status() == Status.COMMITTED) {
          committed++;
          records += transaction.requirePrepared().input().records();
          rejected += transaction.rejected();
        } else if (transaction.status() == Status.SKIPPED
            && isMissingFromAnOutput(transaction, log)) {
          lacking++;
        }
      }
      LogTotals totals = log.totals();
      if (committed != totals.committed()
          || records != totals.records()
          || rejected != totals.rejected()
          || !held.examineWholeOutputs()) {
        throw new TxnException(
            ErrorCode.STATE_DAMAGED,
            "the state is damaged: what it holds does not add up to its totals",
            "bring a backup back with txn restore");
      }
      if (totals.unfinished() > 0) {
        leftOut.add(
            "The unfinished "
                + Txids.describe(
                    log.transactionsFrom(totals.oldestUnfinished()).map(Transaction::txid).toList())
                + ".");
      }
      leftOut.addAll(inputs.describeUnexamined());
      leftOut.addAll(held.unexamined());
      discountConcurrentWrites(new StateFolder(pipeline.state()), log, differences, leftOut);
      return new Result(
          pipeline.name(),
          examined,
          totals.skipped(),
          lacking,
          inputs.beyondReplay(),
          differences.stream()
              .sorted(Comparator.comparingLong(Difference::txid))
              .map(
                  each ->
                      new Difference(
                          each.txid(), each.output(), pipeline.secrets().mask(each.message())))
              .toList(),
          differences.stream().anyMatch(held::isExtra),
          leftOut);
    }
  }

  private static boolean isMissingFromAnOutput(Transaction skipped, TransactionLog log) {
    if (skipped.prepared() != null && !skipped.requirePrepared().input().streams().isEmpty()) {
      return skipped.outputShares().stream().anyMatch(share -> !share.delivered());
    }
    return log.outputs().stream()
        .anyMatch(
            output ->
                output.firstTxid() <= skipped.txid()
                    && skipped.shareOf(output.name()).filter(OutputShare::delivered).isEmpty());
  }

  /**
   * Removes the differences that a concurrent writer may have caused. Adds a difference for an
   * unfinished repair that no writer is working on.
   */
  private static void discountConcurrentWrites(
      StateFolder state,
      TransactionLog before,
      List<Difference> differences,
      List<String> leftOut) {
    // Look for a writer before and after opening the log again, since one may start or end in
    // between.
    boolean hadWriter = state.hasWriter();
    try (TransactionLog after = state.openForReading()) {
      boolean hasWriter = hadWriter || state.hasWriter();
      Set<Long> changing = new TreeSet<>();
      if (hasWriter) {
        // A step that empties a state output names only the first of the transactions that it takes
        // back.
        after
            .stepsLeft()
            .flatMap(
                step ->
                    step.action() == Intent.Action.CLEAR
                        ? after.transactionsFrom(step.txid()).map(Transaction::txid)
                        : Stream.of(step.txid()))
            .forEach(changing::add);
      }
      differences.stream()
          .map(Difference::txid)
          .filter(txid -> !before.find(txid).equals(after.find(txid)))
          .forEach(changing::add);
      differences.removeIf(each -> changing.contains(each.txid()));
      if (!changing.isEmpty()) {
        leftOut.add("What another txn was changing meanwhile: " + Txids.describe(changing) + ".");
      }
      after
          .stepsLeft()
          .findFirst()
          .filter(step -> !hasWriter)
          .ifPresent(
              step ->
                  differences.add(
                      new Difference(
                          step.txid(),
                          step.output(),
                          "is where a "
                              + after.intent().orElseThrow().command()
                              + " was interrupted; txn run finishes that")));
    }
  }
}
