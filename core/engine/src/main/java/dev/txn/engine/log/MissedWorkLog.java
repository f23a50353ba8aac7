package dev.txn.engine.log;

import static java.util.Objects.requireNonNull;

import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Template;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Stores each {@link MissedWork}, so that reports show it until it is settled. */
public record MissedWorkLog(TransactionLog log) {
  /** Leaves out a transaction that has been delivered, retracted or mended since. */
  public List<MissedWork> unsettled() {
    return all().stream().filter(this::isUnsettled).toList();
  }

  /**
   * Replaces any entry that has the same message. An unsettled one keeps its txid, since a rewind
   * of only the later transaction does not settle it.
   */
  public void add(MissedWork missed) {
    Predicate<MissedWork> isSame =
        each -> each.warning().message().equals(missed.warning().message());
    Long first =
        unsettled().stream().filter(isSame).findFirst().map(MissedWork::txid).orElse(missed.txid());
    store(
        Stream.concat(all().stream().filter(isSame.negate()), Stream.of(missed.since(first)))
            .toList());
  }

  /** Passes on the message and the hint of each unsettled entry that no run has reported yet. */
  public void reportNew(BiConsumer<String, String> report) {
    List<MissedWork> fresh = unsettled().stream().filter(each -> !each.isReported()).toList();
    fresh.forEach(
        each -> report.accept(each.warning().message(), requireNonNull(each.warning().hint())));
    if (!fresh.isEmpty()) {
      store(all().stream().map(each -> fresh.contains(each) ? each.asReported() : each).toList());
    }
  }

  /** Notes that a transaction, once it is delivered, gives these outputs all their rows. */
  public void mend(long txid, Set<String> outputs) {
    List<MissedWork> mended =
        unsettled().stream()
            .filter(each -> each.txid() != null && outputs.contains(each.output()))
            .toList();
    if (!mended.isEmpty()) {
      store(
          all().stream()
              .map(each -> mended.contains(each) ? each.withMendedBy(txid) : each)
              .toList());
    }
  }

  /** Records that the user accepts the outputs as they are, as far as a run has told of them. */
  public void acceptReported() {
    store(unsettled().stream().filter(each -> !each.isReported()).toList());
  }

  private List<MissedWork> all() {
    return log.read(LogKeys.MISSED_WORK, MissedWork[].class).map(List::of).orElse(List.of());
  }

  private void store(List<MissedWork> all) {
    new LogBatch(log).put(LogKeys.MISSED_WORK, all).write();
  }

  private boolean isUnsettled(MissedWork missed) {
    Long txid = missed.txid();
    Long mendedBy = missed.mendedBy();
    return txid == null
        || (Stream.concat(Stream.of(txid), missed.laterTxids().stream())
                .anyMatch(each -> isLacking(each, missed))
            && (mendedBy == null
                || deliveredIn(mendedBy, missed).noneMatch(StagedOutput::replacesAll)));
  }

  private boolean isLacking(long txid, MissedWork missed) {
    return findStanding(txid).isPresent()
        && (missed.needsAllRows() || deliveredIn(txid, missed).findAny().isEmpty());
  }

  private Optional<Transaction> findStanding(long txid) {
    return log.find(txid)
        .filter(
            each ->
                each.prepared() == null
                    ? each.status() == Status.SKIPPED
                    : each.status() != Status.RETRACTED);
  }

  private Stream<StagedOutput> deliveredIn(long txid, MissedWork missed) {
    return findStanding(txid).stream()
        .flatMap(each -> each.outputShares().stream())
        .filter(share -> share.delivered() && Template.chooses(missed.output(), share.name()))
        .map(OutputShare::staged);
  }
}
