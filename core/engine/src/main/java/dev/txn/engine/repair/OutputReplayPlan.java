package dev.txn.engine.repair;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Encoding;
import dev.txn.api.output.Mark;
import dev.txn.api.output.RowFile;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.process.Processor;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.sql.files.RowDifference;
import dev.txn.engine.sql.files.RowDigest;
import dev.txn.engine.support.Failures;
import dev.txn.engine.support.Folders;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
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
  private final boolean stays;
  private final Processor processor;
  private final Retrier retries;
  private final @Nullable UndoPlanner keyed;
  private final Set<Long> altered;
  private final List<Compared> all = new ArrayList<>();

  /** The retracted transactions of which the output still has rows. */
  private final SortedSet<Long> leftOver = new TreeSet<>();

  private @Nullable Set<Long> heldTxids;

  /**
   * The result for one transaction. {@code lacking} is the part of the rows that the output does
   * not have.
   */
  private record Compared(
      long txid,
      Path folder,
      OutputComparison standing,
      StagedOutput whole,
      StagedOutput lacking,
      boolean isOnRecord) {}

  /** The result of a comparison, without the transaction that it belongs to. */
  private record Found(
      OutputComparison.Finding finding,
      @Nullable Long rowsHeld,
      @Nullable RowDifference difference,
      StagedOutput lacking) {}

  OutputReplayPlan(
      TransactionLog log, OutputReconciler.Declared output, Processor processor, Retrier retries) {
    this.log = log;
    this.destination = output.destination();
    this.stays = output.location() != null;
    this.processor = processor;
    this.retries = retries;
    this.altered = retries.get(destination::alteredTxids);
    this.keyed = destination.isKeyed() ? new UndoPlanner(log, destination, retries) : null;
  }

  OutputComparison compare(Transaction transaction, StagedOutput today, Path folder)
      throws IOException {
    Optional<OutputShare> share =
        transaction.shareOf(today.name()).filter(then -> then.staged().hasSameRowsAs(today));
    // Rows that were refused get another try, since the table may take them now.
    boolean isOnRecord =
        share.filter(then -> then.delivered() && !then.outdated()).isPresent()
            && transaction.refusedBy(today.name()).rows() == 0
            && !altered.contains(transaction.txid());
    Path scratch = folder.resolve("held");
    Found found =
        keyed == null
            ? byReadingBack(transaction, today, folder, scratch)
            : byTheLog(keyed, transaction, today, isOnRecord, folder, scratch);
    Folders.delete(scratch);
    OutputComparison standing =
        new OutputComparison(
            today.name(),
            found.finding(),
            today.rows(),
            found.rowsHeld(),
            share.isPresent(),
            found.difference(),
            transaction.refusedBy(today.name()).rows());
    all.add(new Compared(transaction.txid(), folder, standing, today, found.lacking(), isOnRecord));
    return standing;
  }

  /** Returns the steps, in order. Throws if the output cannot carry them out. */
  List<Intent.Step> steps(boolean append, Supplier<Mark> marks) {
    List<Intent.Step> steps = new ArrayList<>();
    long firstRedone = Long.MAX_VALUE;
    if (keyed == null) {
      leftOver.forEach(
          txid ->
              steps.add(
                  Intent.Step.takingAway(
                      Intent.Action.REMOVE, txid, destination.name(), marks.get())));
    } else {
      firstRedone =
          Stream.concat(
                  leftOver.stream(),
                  all.stream().filter(each -> each.standing().needsRepair()).map(Compared::txid))
              .reduce(Long.MAX_VALUE, Math::min);
    }
    if (keyed != null && firstRedone < Long.MAX_VALUE) {
      requireAllSince(keyed, firstRedone);
      steps.addAll(keyed.takeBackFrom(firstRedone, marks));
    }
    for (Compared each : all) {
      OutputComparison.Finding finding = each.standing().finding();
      // If the output has the right rows but the log does not say so, an empty delivery records
      // them.
      if (finding == OutputComparison.Finding.LEFT_ALONE
          ? append
          : each.standing().needsRepair() || !each.isOnRecord() || each.txid() >= firstRedone) {
        steps.add(delivery(each, marks.get()));
      }
    }
    return steps;
  }

  private Intent.Step delivery(Compared rows, Mark mark) {
    boolean replaces =
        keyed == null && rows.standing().finding() == OutputComparison.Finding.DIFFERS;
    if (replaces && !destination.canReplace()) {
      throw new TxnException(
          Fault.SOURCE_CHANGED,
          subject() + " holds other rows, and cannot replace them",
          "replay the other outputs with --output");
    }
    return new Intent.Step(
        replaces ? Intent.Action.REPLACE : Intent.Action.DELIVER,
        rows.txid(),
        destination.name(),
        mark,
        String.valueOf(rows.folder().getFileName()),
        rows.whole(),
        rows.lacking());
  }

  void addRetracted(Transaction retracted) {
    if (heldTxids == null) {
      heldTxids = destination.canReplace() ? retries.get(destination::heldTxids) : Set.of();
    }
    if (keyed == null ? heldTxids.contains(retracted.txid()) : keyed.has(retracted)) {
      leftOver.add(retracted.txid());
    }
  }

  /** Returns the consequences that the user must confirm. */
  List<String> consequences() {
    long differing = count(OutputComparison.Finding.DIFFERS);
    long lacking = count(OutputComparison.Finding.LACKING);
    List<String> consequences = new ArrayList<>();
    if (differing > 0) {
      consequences.add(
          "In "
              + subject()
              + ", the rows of "
              + differing
              + (differing == 1 ? " transaction" : " transactions")
              + " will be replaced.");
    }
    if (lacking > 0 && all.size() > 1 && stays) {
      consequences.add(
          "Output \""
              + destination.name()
              + "\" will get the "
              + lacking
              + " that it lacks"
              + (keyed == null ? ", even if a consumer has taken them." : "."));
    }
    return consequences;
  }

  private void requireAllSince(UndoPlanner history, long first) {
    Set<Long> chosen = all.stream().map(Compared::txid).collect(Collectors.toSet());
    if (log.from(first)
        .anyMatch(
            each ->
                each.status() != Status.RETRACTED
                    && history.has(each)
                    && !chosen.contains(each.txid()))) {
      throw new LaterTransactionsNeeded(destination.name(), first);
    }
  }

  private Found byTheLog(
      UndoPlanner history,
      Transaction transaction,
      StagedOutput today,
      boolean isOnRecord,
      Path folder,
      Path scratch) {
    if (isOnRecord) {
      return new Found(OutputComparison.Finding.UNCHANGED, today.rows(), null, today);
    } else if (!history.has(transaction)) {
      return new Found(
          today.rows() == 0 ? OutputComparison.Finding.UNCHANGED : OutputComparison.Finding.LACKING,
          0L,
          null,
          today);
    }
    return new Found(
        OutputComparison.Finding.DIFFERS,
        transaction.shareOf(today.name()).map(share -> share.staged().rows()).orElse(null),
        destination
            .rowsMerged(transaction.txid(), scratch)
            .flatMap(held -> processor.difference(held, filesOf(today.files(), folder)))
            .orElse(null),
        today);
  }

  /**
   * Compares by reading the output's rows back. An output that keeps nothing, such as standard
   * output, always lacks the transaction.
   */
  private Found byReadingBack(
      Transaction transaction, StagedOutput today, Path folder, Path scratch) throws IOException {
    List<RowFile> files =
        stays
            ? retries.get(() -> destination.readBack(transaction.txid(), scratch)).orElse(null)
            : List.of();
    if (files == null) {
      return new Found(OutputComparison.Finding.LEFT_ALONE, null, null, today);
    }
    RowDigest held;
    try {
      if (destination.convertsValues()) {
        // Convert with the columns that the output was given then, so that a column which the
        // current SQL drops also counts as a difference.
        files =
            processor.restore(
                files,
                transaction
                    .shareOf(today.name())
                    .map(share -> share.staged().columns())
                    .filter(then -> !then.isEmpty())
                    .orElse(today.columns()));
      }
      held = processor.digest(files);
    } catch (IOException | TxnException unreadable) {
      retries.conditions().warn(Failures.classify(unreadable, Fault.PERMANENT).getMessage());
      return new Found(OutputComparison.Finding.DIFFERS, null, null, today);
    }
    boolean holdsOtherTypes =
        files.stream().anyMatch(file -> file.encoding() == Encoding.PARQUET)
            && transaction
                .shareOf(today.name())
                .filter(share -> !share.staged().hasSameTypesAs(today))
                .isPresent();
    if (holdsOtherTypes && held.isOf(today.rows(), today.digest())) {
      return new Found(OutputComparison.Finding.DIFFERS, held.rows(), null, today);
    } else if (held.isOf(today.rows(), today.digest())) {
      return new Found(
          OutputComparison.Finding.UNCHANGED,
          held.rows(),
          null,
          today.part(0, RowDigest.NO_ROWS.text(), List.of()));
    }
    Set<String> partitions = files.stream().map(RowFile::partition).collect(Collectors.toSet());
    List<StagedFile> absent =
        today.files().stream().filter(file -> !partitions.contains(file.partition())).toList();
    RowDigest rest = processor.digest(filesOf(absent, folder));
    return !holdsOtherTypes && held.plus(rest).isOf(today.rows(), today.digest())
        ? new Found(
            OutputComparison.Finding.LACKING,
            held.rows(),
            null,
            today.part(rest.rows(), rest.text(), absent))
        : new Found(
            OutputComparison.Finding.DIFFERS,
            held.rows(),
            processor.difference(files, filesOf(today.files(), folder)).orElse(null),
            today);
  }

  private static List<RowFile> filesOf(List<StagedFile> staged, Path folder) {
    return staged.stream().map(file -> file.in(folder)).toList();
  }

  private long count(OutputComparison.Finding finding) {
    return all.stream().filter(each -> each.standing().finding() == finding).count();
  }

  private String subject() {
    return "output \"" + destination.name() + "\"";
  }
}
