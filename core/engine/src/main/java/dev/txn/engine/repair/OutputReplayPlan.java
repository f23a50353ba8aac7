package dev.txn.engine.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.repair.HeldRowsComparer.Found;
import dev.txn.engine.repair.OutputComparison.Finding;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans a replay for one output: compares the output's rows with the new rows, transaction by
 * transaction, and builds the steps that repair the output.
 */
final class OutputReplayPlan {
  private final TransactionLog log;
  private final Destination destination;
  private final boolean keepsRows;
  private final HeldRowsComparer held;
  private final @Nullable UndoPlanner undoPlanner;
  private final Set<Long> alteredTxids;
  private final long replacedBelow;
  private final SupersededRows superseded;
  private final List<Compared> comparisons = new ArrayList<>();

  /** The retracted transactions of which the output still has rows. */
  private final NavigableSet<Long> retractedStillHeld = new TreeSet<>();

  private boolean redoesSuperseded;
  private boolean leavesLaterInPlace;

  /**
   * The result for one transaction. {@code lacking} is the part of the rows that the output does
   * not have.
   */
  private record Compared(
      long txid,
      Path folder,
      OutputComparison comparison,
      StagedOutput whole,
      StagedOutput lacking,
      boolean isOnRecord,
      String definition) {}

  /** {@code replacedBelow} is the newest transaction whose complete batch the output has, or 0. */
  OutputReplayPlan(
      TransactionLog log,
      OutputReconciler.Declared output,
      long replacedBelow,
      SupersededRows superseded,
      RowComparer comparer,
      RunContext context) {
    this.replacedBelow = replacedBelow;
    this.superseded = superseded;
    this.log = log;
    this.destination = output.destination();
    this.keepsRows = output.location() != null;
    this.held = new HeldRowsComparer(output, superseded, comparer, context);
    this.alteredTxids = context.retrier().get(destination::alteredTxids);
    this.undoPlanner = destination.isKeyed() ? new UndoPlanner(log, destination, context) : null;
  }

  OutputComparison compare(
      Transaction transaction, StagedOutput today, Path folder, String definition)
      throws IOException {
    Optional<OutputShare> share =
        transaction.shareOf(today.name()).filter(then -> then.staged().hasSameRowsAs(today));
    // Rows that were refused get another try, since the table may take them now.
    boolean isOnRecord =
        share.filter(then -> then.delivered() && !then.outdated()).isPresent()
            && transaction.refusedBy(today.name()).rows() == 0
            && !alteredTxids.contains(transaction.txid());
    Path scratch = folder.resolve("held");
    Found found;
    if (undoPlanner != null) {
      found =
          isOnRecord
              ? new Found(Finding.UNCHANGED, today.rows(), null, today)
              : held.ofKeyed(
                  transaction, undoPlanner.hasMerged(transaction), today, folder, scratch);
    } else {
      found =
          transaction.txid() < replacedBelow || isReplacedUnseen(transaction)
              ? new Found(Finding.SUPERSEDED, 0L, null, today)
              : held.ofUnkeyed(transaction, today, folder, scratch);
    }
    Folders.delete(scratch);
    OutputComparison comparison =
        new OutputComparison(
            today.name(),
            found.finding(),
            today.rows(),
            found.rowsHeld(),
            share.isPresent(),
            found.difference(),
            transaction.refusedBy(today.name()).rows());
    superseded.add(transaction, today, comparison.needsRepair());
    comparisons.add(
        new Compared(
            transaction.txid(),
            folder,
            comparison,
            today,
            found.lacking(),
            isOnRecord,
            definition));
    return comparison;
  }

  /** Whether a complete batch that a restored log has not seen has taken the place of this one. */
  private boolean isReplacedUnseen(Transaction transaction) {
    return transaction.shareOf(destination.name()).filter(OutputShare::hasSuperseded).isPresent()
        && !held.heldTxids().contains(transaction.txid())
        && held.heldTxids().stream()
            .anyMatch(txid -> txid > transaction.txid() && log.find(txid).isEmpty());
  }

  void leaveLaterInPlace() {
    leavesLaterInPlace = true;
  }

  /** Returns the steps, in order. Throws if the output cannot carry them out. */
  List<Intent.Step> steps(boolean append, Supplier<Mark> marks) {
    List<Intent.Step> steps = new ArrayList<>();
    long firstRedone = Long.MAX_VALUE;
    SupersededRows.Redo redo =
        undoPlanner == null && destination.canReplace()
            ? superseded.plan(retractedStillHeld)
            : SupersededRows.Redo.NONE;
    redoesSuperseded = !redo.removed().isEmpty();
    if (undoPlanner == null) {
      Stream.concat(retractedStillHeld.stream(), redo.removed().stream())
          .distinct()
          .sorted(Comparator.reverseOrder())
          .forEach(
              txid ->
                  steps.add(
                      Intent.Step.withoutRows(
                          Intent.Action.REMOVE, txid, destination.name(), marks.get())));
    } else {
      firstRedone =
          Stream.concat(
                  retractedStillHeld.stream(),
                  comparisons.stream()
                      .filter(each -> each.comparison().needsRepair())
                      .map(Compared::txid))
              .reduce(Long.MAX_VALUE, Math::min);
    }
    if (undoPlanner != null && firstRedone < Long.MAX_VALUE) {
      SortedSet<Long> replayed =
          comparisons.stream().map(Compared::txid).collect(Collectors.toCollection(TreeSet::new));
      if (leavesLaterInPlace) {
        steps.addAll(undoPlanner.undoStepsOf(replayed.tailSet(firstRedone), marks));
      } else {
        firstRedone = undoPlanner.firstToRedo(firstRedone, replayed);
        undoPlanner.requireReplayedFrom(firstRedone, replayed);
        steps.addAll(undoPlanner.undoStepsFrom(firstRedone, marks));
      }
    }
    for (Compared each : comparisons) {
      Finding finding = each.comparison().finding();
      if (each.txid() <= redo.last()
          && (each.txid() >= redo.first() || each.comparison().needsRepair())) {
        steps.add(stepOf(Intent.Action.REPLACE, each, each.whole(), marks.get()));
      } else if (finding == Finding.LEFT_ALONE
          ? append
          : finding != Finding.SUPERSEDED
              && (each.comparison().needsRepair()
                  || !each.isOnRecord()
                  || each.txid() >= firstRedone)) {
        // If the output has the right rows but the log does not say so, an empty delivery records
        // them.
        steps.add(deliveryStep(each, marks.get()));
      }
    }
    return steps;
  }

  /** As {@link #steps}, but sends no rows that a consumer has taken away. */
  List<Intent.Step> stepsToErase(Supplier<Mark> marks) {
    comparisons.replaceAll(
        each ->
            undoPlanner == null && wasTakenAway(each)
                ? new Compared(
                    each.txid(),
                    each.folder(),
                    each.comparison(),
                    each.whole(),
                    each.whole().emptied(),
                    each.isOnRecord(),
                    each.definition())
                : each);
    return steps(false, marks);
  }

  /**
   * Whether a consumer has taken the rows that the output got, and so must not get the others
   * again.
   */
  private boolean wasTakenAway(Compared rows) {
    return rows.comparison().finding() == Finding.LACKING
        && !rows.whole().replacesAll()
        && log.get(rows.txid())
            .shareOf(destination.name())
            .filter(share -> share.staged().rows() >= rows.whole().rows())
            .isPresent();
  }

  /** Returns steps that send no rows, and only make the log record the new ones. */
  List<Intent.Step> stepsThatOnlyRecord(Supplier<Mark> marks) {
    return comparisons.stream()
        .filter(each -> each.comparison().needsRepair())
        .map(each -> stepOf(Intent.Action.DELIVER, each, each.whole().emptied(), marks.get()))
        .toList();
  }

  private Intent.Step deliveryStep(Compared rows, Mark mark) {
    boolean replaces =
        undoPlanner == null
            && (rows.comparison().finding() == Finding.DIFFERS || rows.lacking().replacesAll());
    if (replaces && !destination.canReplace()) {
      throw new TxnException(
          ErrorCode.CANNOT_REPLACE,
          label() + " holds other rows, and cannot replace them",
          "replay the other outputs with --output");
    }
    return stepOf(
        replaces ? Intent.Action.REPLACE : Intent.Action.DELIVER, rows, rows.lacking(), mark);
  }

  private Intent.Step stepOf(Intent.Action action, Compared rows, StagedOutput sent, Mark mark) {
    return new Intent.Step(
        action,
        rows.txid(),
        destination.name(),
        mark,
        String.valueOf(rows.folder().getFileName()),
        rows.whole(),
        sent,
        rows.definition());
  }

  void addRetracted(Transaction retracted) {
    if (undoPlanner == null
        ? held.heldTxids().contains(retracted.txid())
            || retracted
                .shareOf(destination.name())
                .filter(share -> share.delivered() && destination.canReplace())
                .isPresent()
        : undoPlanner.hasMerged(retracted)) {
      retractedStillHeld.add(retracted.txid());
    }
  }

  /** Returns the consequences that the user must confirm. Call it after {@link #steps}. */
  List<String> consequences() {
    long differing = count(Finding.DIFFERS);
    long lacking = count(Finding.LACKING);
    List<String> consequences = new ArrayList<>();
    if (differing > 0) {
      consequences.add(
          "In "
              + label()
              + ", the rows of "
              + differing
              + (differing == 1 ? " transaction" : " transactions")
              + " will be replaced.");
    }
    if (differing == 0 && redoesSuperseded) {
      consequences.add(
          "In "
              + label()
              + ", complete batches will be taken back and delivered again, to change the rows that"
              + " they replaced.");
    }
    if (lacking > 0 && comparisons.size() > 1 && keepsRows) {
      consequences.add(
          "Output \""
              + destination.name()
              + "\" will get the "
              + lacking
              + " that it lacks"
              + (undoPlanner == null ? ", even if a consumer has taken them." : "."));
    }
    return consequences;
  }

  private long count(Finding finding) {
    return comparisons.stream().filter(each -> each.comparison().finding() == finding).count();
  }

  private String label() {
    return "output \"" + destination.name() + "\"";
  }
}
