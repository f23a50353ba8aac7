package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.output.Mark;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Makes the changes to the log that rewrite history: replay, rewind and adopt. Each change is one
 * atomic, synced write.
 */
public final class RepairLog {
  private final TransactionLog log;

  /**
   * The outputs after {@code txn adopt}.
   *
   * @param names maps the stored name of each output that continues to its current name. The
   *     prepared transaction is not delivered to any other output
   * @param lackingFrom for each keyed output, by its stored name, the first transaction that the
   *     output no longer has
   * @param highestTxid no txid up to this one is issued again
   */
  public record Adopted(
      List<OutputState> outputs,
      Map<String, String> names,
      Map<String, Long> lackingFrom,
      long highestTxid) {}

  RepairLog(TransactionLog log) {
    this.log = log;
  }

  /**
   * Stores a replay's intent, together with the new readings of the transactions whose input now
   * reads differently.
   */
  public void replay(SortedMap<Long, AttemptFindings> amended, List<Intent.Step> steps)
      throws IOException {
    verify(log.awaitingCommit().isEmpty(), "a replay would overwrite the mark of a pending commit");
    LogBatch change = new LogBatch(log);
    List<Long> newInput = new ArrayList<>();
    amended.keySet().forEach(txid -> log.dedupeKeys().forget(change, txid));
    for (Map.Entry<Long, AttemptFindings> each : amended.entrySet()) {
      amend(change, log.get(each.getKey()), each.getValue());
      log.dedupeKeys().claim(change, each.getKey(), each.getValue(), amended.keySet());
      if (Files.isDirectory(KeptInput.inAttempt(each.getValue().folder()))) {
        newInput.add(each.getKey());
      }
    }
    intend(change, new Intent("replay", steps.size(), 0, newInput), steps);
  }

  /**
   * Stores a rewind's intent, retracts every transaction after {@code txid}, and restores the
   * coordinator's store to its contents before them.
   */
  public void rewind(long txid, Instant at, List<Intent.Step> steps) {
    verify(txid < log.progress().oldestUnfinished(), "a rewind leaves unfinished work");
    long last = log.progress().lastTxid();
    LogBatch change = new LogBatch(log);
    for (Optional<Transaction> next = log.atOrBefore(last);
        next.isPresent() && next.get().txid() > txid;
        next = log.atOrBefore(next.get().txid() - 1)) {
      Transaction each = next.get();
      // The empty undo record collects the before-images of writes that come before the next plan.
      change
          .undoStore(each.txid())
          .put(LogKeys.storeUndo(each.txid()), new CoordinatorStore.Undo(Map.of()));
      if (each.status() != Status.RETRACTED) {
        Transaction settled =
            each.status() == Status.PREPARED
                ? change.settle(each, output -> false, output -> true)
                : each;
        change
            .progress(change.progress().retracting(each))
            .put(settled.finishedAs(Status.RETRACTED, at));
      }
    }
    long lastCommitted =
        log.newest(txid, each -> each.status() == Status.COMMITTED)
            .map(Transaction::txid)
            .orElse(0L);
    change.progress(change.progress().at(last, last + 1, lastCommitted)).delete(LogKeys.FAILURE);
    intend(change, new Intent("rewind", steps.size(), 0, List.of()), steps);
  }

  /**
   * Records that the intent's next step is done, in one write with the changes buffered in {@link
   * StateTables}.
   */
  public void finishStep() {
    Intent intent = log.intent().orElseThrow();
    Intent.Step step = log.stepsLeft().findFirst().orElseThrow();
    LogBatch change = log.tables().takeWaiting();
    if (step.action() == Intent.Action.CLEAR) {
      log.from(step.txid()).forEach(each -> withdraw(change, each, step.output()));
    } else if (step.whole() == null) {
      withdraw(change, log.get(step.txid()), step.output());
    } else {
      change.put(log.get(step.txid()).withShare(new OutputShare(step.whole(), step.mark(), true)));
    }
    change
        .output(step.output(), state -> state.confirming(step.mark()))
        .delete(LogKeys.step(intent.done()))
        .put(
            LogKeys.INTENT,
            new Intent(intent.command(), intent.steps(), intent.done() + 1, List.of()))
        .write();
  }

  /**
   * Erases the intent. If steps are left, the next step's mark becomes doubtful, since its commit
   * may have landed or may still land.
   */
  public void endIntent() {
    Intent intent = log.intent().orElseThrow();
    LogBatch change = new LogBatch(log).delete(LogKeys.INTENT);
    log.stepsLeft()
        .findFirst()
        .ifPresent(
            step -> {
              change.output(step.output(), state -> state.doubting(step.mark()));
              Transaction transaction = log.get(step.txid());
              if (log.tables().find(step.output()).isPresent()) {
                // A state output commits in one write with the log, so the step has certainly not
                // landed.
                return;
              } else if (step.whole() == null) {
                withdraw(change, transaction, step.output());
              } else {
                change.put(
                    transaction.withShare(new OutputShare(step.whole(), step.mark(), false)));
              }
            });
    Stream.concat(log.stepsLeft().map(Intent.Step::txid), log.halfChangedFrom().stream())
        .min(Comparator.naturalOrder())
        .ifPresent(first -> change.put(LogKeys.GIVEN_UP, first));
    LongStream.range(intent.done(), intent.steps())
        .forEach(index -> change.delete(LogKeys.step(index)));
    change.write();
  }

  /** Records that every output has been repaired from this txid on. */
  public void madeGoodFrom(long txid) {
    if (log.halfChangedFrom().filter(first -> first >= txid).isPresent()) {
      new LogBatch(log).delete(LogKeys.GIVEN_UP).write();
    }
  }

  /**
   * Stores a mark as doubtful before it is set outside any transaction or intent, so that a crash
   * in between causes no mismatch.
   */
  public void expectMark(String output, Mark mark) {
    new LogBatch(log).output(output, state -> state.doubting(mark)).write();
  }

  public void confirmMark(String output, Mark mark) {
    new LogBatch(log).output(output, state -> state.confirming(mark)).write();
  }

  /**
   * Records that the user accepts an output's extra rows up to this txid, although the log has no
   * record of them.
   */
  public void keepExtra(String output, long txid) {
    new LogBatch(log).put(LogKeys.extraKept(output), txid).write();
  }

  public void adopt(Adopted adopted) {
    verify(log.intent().isEmpty(), "outputs are adopted while a repair is unfinished");
    LogBatch change = new LogBatch(log).put(LogKeys.OUTPUTS, adopted.outputs());
    Map<String, String> names = adopted.names();
    log.tables().adopt(change, names, adopted.lackingFrom().keySet());
    boolean touchesPast =
        !adopted.lackingFrom().isEmpty()
            || names.entrySet().stream().anyMatch(name -> !name.getKey().equals(name.getValue()));
    log.from(touchesPast ? 1 : log.progress().oldestUnfinished())
        .filter(each -> each.prepared() != null)
        .forEach(each -> change.put(each.withOutputs(sharesAfter(adopted, each))));
    if (adopted.highestTxid() > log.progress().lastTxid()) {
      verify(log.progress().unfinished() == 0, "a gap is left above unfinished work");
      change
          .put(LogKeys.gap(adopted.highestTxid()), log.progress().lastTxid())
          .progress(log.progress().goingOnAbove(adopted.highestTxid()));
    }
    change.write();
  }

  private static List<OutputShare> sharesAfter(Adopted adopted, Transaction transaction) {
    Map<String, String> names = adopted.names();
    boolean isOwed = transaction.status() == Status.PREPARED;
    return transaction.shares().stream()
        .filter(
            share ->
                names.containsKey(share.name()) || !(isOwed || names.containsValue(share.name())))
        .filter(
            share ->
                (isOwed && !share.delivered())
                    || transaction.txid()
                        < adopted.lackingFrom().getOrDefault(share.name(), Long.MAX_VALUE))
        .map(share -> share.named(names.getOrDefault(share.name(), share.name())))
        .toList();
  }

  private void amend(LogBatch change, Transaction before, AttemptFindings reading)
      throws IOException {
    long txid = before.txid();
    verify(txid < log.progress().oldestUnfinished(), "an unfinished transaction is amended");
    Prepared decision = reading.decision();
    Prepared old = before.prepared();
    change.putFindings(txid, reading);
    LongStream.range(decision.input().rejected(), old == null ? 0 : old.input().rejected())
        .forEach(index -> change.delete(LogKeys.reject(txid, index)));
    if (before.status() == Status.COMMITTED) {
      change.progress(change.progress().recounted(before, before.withDecision(decision)));
    }
    Optional.ofNullable(decision.columns())
        .ifPresent(key -> change.put(LogKeys.columns(key), reading.columns()));
    change.put(before.withDecision(decision));
  }

  private void intend(LogBatch change, Intent intent, List<Intent.Step> steps) {
    verify(log.intent().isEmpty(), "a repair is decided before the last one is finished");
    for (int i = 0; i < steps.size(); i++) {
      change.put(LogKeys.step(i), steps.get(i));
    }
    change.put(LogKeys.INTENT, intent).write();
  }

  private static void withdraw(LogBatch change, Transaction transaction, String output) {
    transaction
        .shareOf(output)
        .ifPresent(share -> change.put(transaction.withShare(share.withdrawn())));
  }
}
