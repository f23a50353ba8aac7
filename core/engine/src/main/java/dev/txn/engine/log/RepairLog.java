package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.api.output.Mark;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.LeftOutput;
import dev.txn.engine.model.LogTotals;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StateIdentity;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamState;
import dev.txn.engine.model.Transaction;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.UUID;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Makes the changes to the log that rewrite history: replay, rewind and reset. Each change is one
 * atomic, synced write.
 */
public final class RepairLog {
  private final TransactionLog log;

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
    LogBatch batch = new LogBatch(log);
    List<Long> newInput = new ArrayList<>();
    amended.keySet().forEach(txid -> log.dedupeKeys().forget(batch, txid));
    for (Map.Entry<Long, AttemptFindings> each : amended.entrySet()) {
      Transaction before = log.get(each.getKey());
      if (before.prepared() != null
          && !before
              .requirePrepared()
              .input()
              .digest()
              .equals(each.getValue().decision().input().digest())) {
        forgetInput(batch, before);
      }
      amend(batch, before, each.getValue());
      log.dedupeKeys().claim(batch, each.getKey(), each.getValue(), amended.keySet());
      if (Files.isDirectory(KeptInput.inAttempt(each.getValue().folder()))) {
        newInput.add(each.getKey());
      }
    }
    writeIntent(batch, new Intent("replay", steps.size(), 0, newInput), steps);
  }

  /**
   * Stores a rewind's intent, retracts every transaction after {@code txid}, and restores the
   * coordinator's store to its contents before them.
   */
  public void rewind(long txid, Instant at, List<Intent.Step> steps, List<LeftOutput> left) {
    writeIntent(
        log.leftOutputs().put(retractAfter(txid, at), left),
        new Intent("rewind", steps.size(), 0, List.of()),
        steps);
  }

  /** Stores a reset's intent, and retracts every transaction. {@link #endReset} ends it. */
  public void beginReset(Instant at, List<Intent.Step> steps) {
    writeIntent(retractAfter(0, at), new Intent(Intent.RESET, steps.size(), 0, List.of()), steps);
  }

  /** Empties the log, except for the outputs' marks and the erasures. */
  public void endReset(Instant at) {
    StateIdentity old = log.identity();
    StateIdentity identity = new StateIdentity(old.id(), old.name(), old.coordinator(), at);
    LogBatch batch = new LogBatch(log);
    log.storage.scan(
        "",
        (key, value) -> {
          if (LogKeys.SURVIVING_RESET.stream().noneMatch(key::startsWith)) {
            batch.delete(key);
          }
          return true;
        });
    log.transactionsFrom(1).forEach(each -> forgetInput(batch, each));
    // The streams stay known, since their outputs hold marks.
    log.streams()
        .forEach(
            stream ->
                batch.put(
                    LogKeys.STREAMS + stream.name(),
                    StreamState.unread(stream.name(), stream.key())));
    batch
        .replaceOutputs(log.outputs().stream().map(OutputState::fromFirstTxid).toList())
        .put(LogKeys.IDENTITY, identity)
        .put(LogKeys.REVISION, UUID.randomUUID().toString())
        .totals(LogTotals.NONE)
        .write();
    log.identity = identity;
  }

  /** An output that cannot take rows back keeps them, and no erasure can tell whose they are. */
  private static void forgetInput(LogBatch batch, Transaction transaction) {
    transaction.outputShares().stream()
        .filter(share -> share.delivered() && share.staged().rows() > 0)
        .forEach(share -> batch.put(LogKeys.FORGOTTEN_INPUT + share.name(), true));
  }

  private LogBatch retractAfter(long txid, Instant at) {
    verify(txid < log.totals().oldestUnfinished(), "a rewind leaves unfinished work");
    long last = log.totals().lastTxid();
    LogBatch batch = new LogBatch(log);
    for (Optional<Transaction> next = log.atOrBefore(last);
        next.isPresent() && next.get().txid() > txid;
        next = log.atOrBefore(next.get().txid() - 1)) {
      Transaction each = next.get();
      // The empty undo record collects the before-images of writes that come before the next plan.
      batch
          .undoStore(each.txid())
          .put(LogKeys.storeUndo(each.txid()), new CoordinatorStore.Undo(Map.of()));
      if (each.status() != Status.RETRACTED) {
        Transaction settled =
            each.status() == Status.PREPARED
                ? batch.recordDeliveries(each, output -> false, output -> true)
                : each;
        batch
            .countStreams(-1, each)
            .totals(batch.totals().afterRetraction(each))
            .put(settled.finishedAs(Status.RETRACTED, at));
      }
    }
    moveStreamsBack(batch, txid);
    long lastCommitted =
        log.findNewest(txid, each -> each.status() == Status.COMMITTED)
            .map(Transaction::txid)
            .orElse(0L);
    return batch
        .totals(batch.totals().withTxids(last, last + 1, lastCommitted))
        .delete(LogKeys.FAILURE);
  }

  /**
   * Records that the intent's next steps are done, in one write with the changes buffered in {@link
   * StateTables}.
   */
  public void finishSteps(int count) {
    Intent intent = log.intent().orElseThrow();
    LogBatch batch = log.tables().takePendingBatch();
    Map<Long, Transaction> changed = new HashMap<>();
    for (Intent.Step step : log.stepsLeft().limit(count).toList()) {
      List<Transaction> reached =
          step.action() == Intent.Action.CLEAR
              ? log.transactionsFrom(step.txid())
                  .filter(each -> each.shareOf(step.output()).isPresent())
                  .toList()
              : List.of(changed.computeIfAbsent(step.txid(), log::get));
      reached.forEach(
          each ->
              changed.put(each.txid(), after(step, true, changed.getOrDefault(each.txid(), each))));
      batch.updateOutput(step.output(), state -> state.withConfirmedMark(step.mark()));
    }
    changed.values().forEach(batch::put);
    LongStream.range(intent.done(), intent.done() + count)
        .forEach(index -> batch.delete(LogKeys.step(index)));
    batch
        .put(
            LogKeys.INTENT,
            new Intent(intent.command(), intent.steps(), intent.done() + count, List.of()))
        .write();
  }

  /**
   * Erases the intent. If steps are left, the marks of the next ones become doubtful, since their
   * commit may have landed or may still land.
   */
  public void endIntent() {
    Intent intent = log.intent().orElseThrow();
    LogBatch batch = new LogBatch(log).delete(LogKeys.INTENT);
    Map<Long, Transaction> changed = new HashMap<>();
    for (Intent.Step step : log.nextSteps()) {
      batch.updateOutput(step.output(), state -> state.withDoubtfulMark(step.mark()));
      // A state output commits in one write with the log, so its step has certainly not landed.
      if (log.tables().find(step.output()).isEmpty()) {
        Transaction before = changed.computeIfAbsent(step.txid(), log::get);
        // A complete batch that may still be in place must stay on record, or nothing would bring
        // back the rows that it replaced.
        if (before.shareOf(step.output()).filter(OutputShare::hasSuperseded).isEmpty()) {
          changed.put(step.txid(), after(step, false, before));
        }
      }
    }
    // The output may hold these rows, out of sight once a complete batch has replaced them.
    log.stepsLeft()
        .filter(step -> step.action() == Intent.Action.REMOVE)
        .forEach(
            step -> {
              Transaction before = changed.computeIfAbsent(step.txid(), log::get);
              before
                  .shareOf(step.output())
                  .filter(share -> before.status() == Status.RETRACTED)
                  .ifPresent(
                      share -> changed.put(step.txid(), before.withShare(share.asDelivered())));
            });
    changed.values().forEach(batch::put);
    Stream.concat(log.stepsLeft().map(Intent.Step::txid), log.halfChangedFrom().stream())
        .min(Comparator.naturalOrder())
        .ifPresent(first -> batch.put(LogKeys.HALF_CHANGED_FROM, first));
    LongStream.range(intent.done(), intent.steps())
        .forEach(index -> batch.delete(LogKeys.step(index)));
    batch.write();
  }

  /** Records that every output has been repaired from this txid on. */
  public void markRepairedFrom(long txid) {
    if (log.halfChangedFrom().filter(first -> first >= txid).isPresent()) {
      new LogBatch(log).delete(LogKeys.HALF_CHANGED_FROM).write();
    }
  }

  /**
   * Stores a mark as doubtful before it is set outside any transaction or intent, so that a crash
   * in between causes no mismatch.
   */
  public void expectMark(String output, Mark mark) {
    new LogBatch(log).updateOutput(output, state -> state.withDoubtfulMark(mark)).write();
  }

  public void confirmMark(String output, Mark mark) {
    log.tables()
        .takePendingBatch()
        .updateOutput(output, state -> state.withConfirmedMark(mark))
        .write();
  }

  /**
   * Records that the user accepts an output's extra rows up to this txid, although the log has no
   * record of them.
   */
  public void acceptExtraRows(String output, long txid) {
    new LogBatch(log).put(LogKeys.extraKept(output), txid).write();
  }

  /** Records that these outputs have no rows of the txids that are lost so far. */
  public void noteExtraRowsRemoved(List<String> outputs) {
    if (!outputs.isEmpty()) {
      LogBatch batch = new LogBatch(log);
      outputs.forEach(name -> batch.put(LogKeys.EXTRA_REMOVED + name, log.totals().lastTxid()));
      batch.write();
    }
  }

  private void amend(LogBatch batch, Transaction before, AttemptFindings findings)
      throws IOException {
    long txid = before.txid();
    verify(txid < log.totals().oldestUnfinished(), "an unfinished transaction is amended");
    Prepared decision = findings.decision();
    Prepared old = before.prepared();
    batch.putFindings(txid, findings).putStreams(txid, findings);
    LongStream.range(decision.input().rejected(), old == null ? 0 : old.input().rejected())
        .forEach(index -> batch.delete(LogKeys.reject(txid, index)));
    if (before.status() == Status.COMMITTED) {
      batch.totals(batch.totals().afterRecount(before, before.withDecision(decision)));
    }
    Optional.ofNullable(decision.columns())
        .ifPresent(key -> batch.put(LogKeys.columns(key), findings.columns()));
    batch
        .put(before.withDecision(decision))
        .countStreams(-1, before)
        .countStreams(1, before.withDecision(decision));
  }

  /** Points each stream at the last transaction up to {@code txid} that has changed it. */
  private void moveStreamsBack(LogBatch batch, long txid) {
    List<StreamState> left =
        new ArrayList<>(
            Stream.concat(log.stream("").stream(), log.streams().stream())
                .filter(stream -> stream.lastTxid() > txid)
                .toList());
    for (Optional<Transaction> next = log.atOrBefore(txid);
        next.isPresent() && !left.isEmpty();
        next = log.atOrBefore(next.get().txid() - 1)) {
      Transaction each = next.get();
      if (each.status() != Status.RETRACTED && each.prepared() != null) {
        List<StreamState> changed =
            left.stream()
                .filter(stream -> each.requirePrepared().input().changes(stream.name()))
                .toList();
        changed.forEach(
            stream -> batch.put(LogKeys.STREAMS + stream.name(), stream.withLastTxid(each.txid())));
        left.removeAll(changed);
      }
    }
    left.forEach(stream -> batch.put(LogKeys.STREAMS + stream.name(), stream.withLastTxid(0)));
  }

  private void writeIntent(LogBatch batch, Intent intent, List<Intent.Step> steps) {
    verify(log.intent().isEmpty(), "a repair is decided before the last one is finished");
    for (int i = 0; i < steps.size(); i++) {
      batch.put(LogKeys.step(i), steps.get(i));
    }
    batch.put(LogKeys.INTENT, intent).put(LogKeys.REVISION, UUID.randomUUID().toString()).write();
  }

  /** The transaction after a step that has landed, or may have. */
  private static Transaction after(Intent.Step step, boolean hasLanded, Transaction before) {
    Optional<OutputShare> share = before.shareOf(step.output());
    if (step.whole() == null) {
      return share.map(found -> before.withShare(found.asUndelivered())).orElse(before);
    }
    String definition =
        Optional.ofNullable(step.definition())
            .or(() -> share.map(OutputShare::definition))
            .filter(key -> !key.equals(before.requirePrepared().definition()))
            .orElse(null);
    return before.withShare(
        new OutputShare(step.whole(), step.mark(), hasLanded, false, definition));
  }
}
