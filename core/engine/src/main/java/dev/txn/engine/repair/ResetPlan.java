package dev.txn.engine.repair;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Plans {@code txn reset}, and ends it. The stored steps take back what the log knows of. {@link
 * #finish} then removes what is left, and finds its work anew after a crash.
 */
public final class ResetPlan {
  private final TransactionLog log;
  private final List<Intent.Step> steps = new ArrayList<>();
  private final List<String> emptied = new ArrayList<>();

  /** Throws if an output cannot take its rows back, and is not among the {@code left} ones. */
  public ResetPlan(
      TransactionLog log,
      List<OutputReconciler.Declared> outputs,
      Set<String> left,
      RunContext context,
      Supplier<Mark> marks) {
    this.log = log;
    RewindPlan.requireRightOutputsLeft(log, 0, outputs, left, context);
    for (OutputReconciler.Declared output : outputs) {
      Destination destination = output.destination();
      if (hasLostRows(destination)) {
        requireKnownColumns(destination);
        emptied.add(destination.name());
        continue;
      }
      try {
        steps.addAll(RewindPlan.stepsOf(log, 0, output, left, context, marks));
      } catch (TxnException e) {
        if (e.code() != ErrorCode.CANNOT_UNDO || !destination.isKeyed()) {
          throw e;
        }
        emptied.add(destination.name());
      }
    }
  }

  /** The keyed outputs that lack undo, and so lose all their rows, whoever wrote them. */
  public List<String> emptiedOutputs() {
    return emptied;
  }

  /** Stores the intent, for the {@link IntentExecutor}. */
  public void storeIntent(Instant now) {
    log.repairLog().beginReset(now, Intent.groupedByTransaction(steps));
  }

  /** Removes all that the steps have left, and then starts the log afresh. */
  static void finish(IntentExecutor executor) throws IOException {
    TransactionLog log = executor.log();
    RunContext context = executor.context();
    for (OutputState output : log.outputs()) {
      Destination destination = executor.deliverer().findDestination(output.name()).orElseThrow();
      Runnable dropUndo =
          () ->
              context.retrier().run(() -> destination.dropUndoBefore(log.totals().lastTxid() + 1));
      dropUndo.run();
      if (destination.isKeyed() && !destination.isStateOutput()) {
        log.findNewest(log.totals().lastTxid(), each -> rowsHeldBy(destination, each).isPresent())
            .ifPresent(newest -> deleteEveryKey(executor, destination, newest));
        dropUndo.run();
      } else if (destination.canReplace()) {
        context
            .retrier()
            .get(destination::heldTxids)
            .forEach(txid -> executor.commitWithoutRows(destination, txid, Intent.Action.REMOVE));
      }
    }
    // The new transactions have the same txids, and must not find these files.
    StagingFolder staging = executor.staging();
    Folders.delete(staging.kept().root());
    for (Path file : Folders.list(staging.undoFolder())) {
      Files.delete(file);
    }
    Durable.sync(requireNonNull(staging.root().getParent()));
    log.repairLog().endReset(context.ticker().now());
  }

  /** Undoing what the log knows would leave those in a keyed table, to be merged with again. */
  private boolean hasLostRows(Destination output) {
    return output.isKeyed()
        && !output.isStateOutput()
        && log.output(output.name()).map(OutputState::confirmed).isPresent()
        && !log.lostTxidsOf(output.name()).isEmpty();
  }

  private void requireKnownColumns(Destination output) {
    if (log.findNewest(log.totals().lastTxid(), each -> rowsHeldBy(output, each).isPresent())
        .isEmpty()) {
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          "output \""
              + output.name()
              + "\" may have rows from before the state was lost, and no transaction since tells"
              + " its columns",
          "nothing was changed. Let txn run give it rows, and reset then. Or empty it yourself,"
              + " after which the next run needs no reset");
    }
  }

  private static Optional<StagedOutput> rowsHeldBy(Destination output, Transaction transaction) {
    return transaction
        .shareOf(output.name())
        .filter(share -> share.delivered() && share.staged().rows() > 0)
        .map(OutputShare::staged);
  }

  private static void deleteEveryKey(
      IntentExecutor executor, Destination output, Transaction newest) {
    StagedOutput rows = rowsHeldBy(output, newest).orElseThrow();
    StagedOutput none =
        new StagedOutput(
            rows.name(),
            0,
            RowDigest.NO_ROWS.text(),
            List.of(),
            rows.storedColumns(),
            rows.keying(),
            new Effect(Effect.Extent.ALL, false, null));
    executor.commitOutsideIntent(
        output,
        newest.txid(),
        Deliverer.rowsOf(none, executor.staging().root()),
        Intent.Action.DELIVER);
  }
}
