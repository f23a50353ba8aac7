package dev.txn.engine.repair;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.runtime.RunContext;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;

/**
 * Plans {@code txn rewind}: finds the transactions to retract, and the steps that remove their rows
 * from the outputs. The log is unchanged until {@link #storeIntent}.
 */
public final class RewindPlan {
  private final TransactionLog log;
  private final long to;
  private final Set<String> left;
  private final RewindHolds holds;
  private final List<Transaction> toRetract;
  private final List<Intent.Step> steps = new ArrayList<>();

  /**
   * Works out the steps, and throws if any of them is impossible. Changes nothing. The outputs that
   * are {@code left} keep their rows. All marks must have been checked.
   */
  public RewindPlan(
      TransactionLog log,
      long to,
      List<OutputReconciler.Declared> outputs,
      Set<String> left,
      RunContext context,
      Supplier<Mark> marks) {
    this.log = log;
    this.to = to;
    this.left = left;
    this.holds =
        new RewindHolds(
            log,
            share ->
                outputs.stream()
                    .anyMatch(output -> output.destination().wasLastSeenWith(share.mark())));
    if (to >= log.totals().oldestUnfinished()) {
      throw new TxnException(
          ErrorCode.WRONG_TRANSACTION,
          to > log.totals().lastTxid()
              ? "there is no transaction " + to
              : "transaction " + to + " is not finished",
          "the latest point to go back to is txn rewind --to "
              + (log.totals().oldestUnfinished() - 1));
    }
    toRetract =
        log.transactionsFrom(to + 1).filter(each -> each.status() != Status.RETRACTED).toList();
    log.findNewest(log.totals().lastTxid(), each -> each.txid() <= to || !log.hasUndo(each.txid()))
        .filter(each -> each.txid() > to && !toRetract.isEmpty())
        .ifPresent(
            expired -> {
              throw new TxnException(
                  ErrorCode.CANNOT_UNDO,
                  "the source cannot be moved back past transaction "
                      + expired.txid()
                      + ", which is older than keep.undo, or than an erasure",
                  "nothing was changed. "
                      + (expired.txid() < log.totals().lastTxid()
                          ? "txn rewind --to " + expired.txid() + " is the furthest back. "
                          : "")
                      + "txn replay can put older ones right");
            });
    requireRightOutputsLeft(log, to, outputs, left, context);
    outputs.forEach(output -> steps.addAll(stepsOf(log, to, output, left, context, marks)));
  }

  /** The transactions that are to be retracted, oldest first. */
  public List<Transaction> toRetract() {
    return toRetract;
  }

  /** Whether there is nothing to do. */
  public boolean isEmpty() {
    return toRetract.isEmpty() && steps.isEmpty();
  }

  /**
   * Stores the intent, for the {@link IntentExecutor}. {@code isSameInput} says that the source is
   * known to have the retracted input still.
   */
  public void storeIntent(Instant now, boolean isSameInput) {
    log.repairLog()
        .rewind(
            to, now, Intent.groupedByTransaction(steps), holds.of(toRetract, left, isSameInput));
  }

  /** Throws if an output that is {@code left} can take its rows back, or if others cannot. */
  static void requireRightOutputsLeft(
      TransactionLog log,
      long to,
      List<OutputReconciler.Declared> outputs,
      Set<String> left,
      RunContext context) {
    List<String> names = new ArrayList<>();
    long newest = 0;
    for (OutputReconciler.Declared output : outputs) {
      Destination destination = output.destination();
      refuseToLeaveIfChangeable(destination, left);
      if (output.location() != null
          && !destination.isKeyed()
          && !isLeft(destination, left)
          && !context.retrier().get(destination::canReplace)) {
        List<Transaction> reached =
            findReached(log, to, destination, context.retrier().get(destination::heldTxids));
        if (!reached.isEmpty()) {
          names.add(destination.name());
          newest = Math.max(newest, reached.get(0).txid());
        }
      }
    }
    if (!names.isEmpty()) {
      List<String> declared = names.stream().map(Template::declaredName).distinct().toList();
      boolean isOne = declared.size() == 1;
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          declared.stream().collect(joining("\", \"", isOne ? "output \"" : "outputs \"", "\""))
              + " cannot take back what "
              + (isOne ? "it was" : "they were")
              + " given, up to transaction "
              + newest,
          "nothing was changed. To leave "
              + (isOne ? "it as it is" : "them as they are")
              + ", add --leave "
              + String.join(" --leave ", declared)
              + ". Or only send the rows again: txn replay --txid "
              + (to + 1)
              + ".. --append");
    }
  }

  private static boolean isLeft(Destination destination, Set<String> left) {
    return left.stream().anyMatch(name -> Template.chooses(name, destination.name()));
  }

  /**
   * The steps that take all after transaction {@code to} out of one output. {@link
   * #requireRightOutputsLeft} must have passed.
   */
  static List<Intent.Step> stepsOf(
      TransactionLog log,
      long to,
      OutputReconciler.Declared output,
      Set<String> left,
      RunContext context,
      Supplier<Mark> marks) {
    Destination destination = output.destination();
    requireSameKind(log, to, destination);
    if (destination.isKeyed()) {
      return new UndoPlanner(log, destination, context).undoStepsFrom(to + 1, marks);
    }
    return isLeft(destination, left) || output.location() == null
        ? List.of()
        : removalSteps(log, to, destination, context.retrier().get(destination::heldTxids), marks);
  }

  private static void refuseToLeaveIfChangeable(Destination output, Set<String> left) {
    if (isLeft(output, left) && (output.isKeyed() || output.canReplace())) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "output \""
              + output.name()
              + "\" can take rows back, and left as it is would keep rows that no transaction has",
          "nothing was changed. --leave is for outputs such as exec, http and kafka");
    }
  }

  /**
   * Rows that were added without a key have no undo. Removing rows that were merged does not bring
   * back those that they replaced, which only a rewind to the start can do without.
   */
  private static void requireSameKind(TransactionLog log, long to, Destination output) {
    if (output.isStateOutput() || !(output.isKeyed() || (output.canReplace() && to > 0))) {
      return;
    }
    log.transactionsFrom(to + 1)
        .filter(
            each ->
                each.shareOf(output.name())
                    .filter(share -> share.delivered() && share.staged().rows() > 0)
                    .filter(share -> (share.staged().keying() != null) != output.isKeyed())
                    .isPresent())
        .findFirst()
        .ifPresent(
            each -> {
              throw new TxnException(
                  ErrorCode.CANNOT_UNDO,
                  "output \""
                      + output.name()
                      + "\" cannot take back transaction "
                      + each.txid()
                      + ", which it got while it had "
                      + (output.isKeyed() ? "no key" : "a key"),
                  "nothing was changed. Put that back with txn adopt, or start afresh with txn"
                      + " reset");
            });
  }

  private static List<Intent.Step> removalSteps(
      TransactionLog log, long to, Destination destination, Set<Long> held, Supplier<Mark> marks) {
    return findReached(log, to, destination, held).stream()
        .map(
            each ->
                Intent.Step.withoutRows(
                    Intent.Action.REMOVE, each.txid(), destination.name(), marks.get()))
        .toList();
  }

  /** The transactions after {@code to} of which the output may have rows, newest first. */
  private static List<Transaction> findReached(
      TransactionLog log, long to, Destination destination, Set<Long> held) {
    List<Transaction> reached =
        new ArrayList<>(
            log.transactionsFrom(to + 1)
                .filter(
                    each ->
                        held.contains(each.txid())
                            || each.shareOf(destination.name())
                                .filter(share -> share.delivered() && destination.canReplace())
                                .isPresent()
                            || (each.status() != Status.RETRACTED
                                && each.shareOf(destination.name())
                                    .filter(
                                        share ->
                                            destination.canReplace()
                                                || mayHoldRows(destination, each, share))
                                    .isPresent()))
                .toList());
    Collections.reverse(reached);
    return reached;
  }

  /** An output without a mark is at least once, so rows that it may have got may come again. */
  private static boolean mayHoldRows(
      Destination output, Transaction transaction, OutputShare share) {
    return share.staged().rows() > 0
        && (share.delivered() || output.holdsMark() || transaction.status() != Status.PREPARED);
  }
}
