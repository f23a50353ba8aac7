package dev.txn.engine.operation.session;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.keyed.StateView;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.StateLookup;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.process.input.InputDigest;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Decides which transactions a replay may read, with which columns, and which digests their input
 * must match.
 */
public record ReplayScope(
    Pipeline pipeline, CommandContext context, boolean acceptChanged, boolean currentLookups) {
  /**
   * The hint to replay later transactions too. It does not suggest a wider {@code --txid}, since
   * {@code --accept-changed} would then read the later transactions from the source again as well.
   */
  public static final String REDO_LATER_HINT =
      "nothing was changed. Add --redo-later to the same command, which applies those again as"
          + " they were committed";

  /** What helps where skipping a transaction cannot get a run past its rows. */
  public static final String CORRECT_THE_CAUSE =
      "correct the SQL or whatever else has failed, or let bad records pass with txn run"
          + " --max-rejects N";

  /**
   * Returns today's declared columns, with the guessed columns as they were for this transaction. A
   * column that was guessed later would change every row.
   */
  public List<Column> columnsOf(Transaction transaction, TransactionLog log) {
    Prepared prepared = transaction.prepared();
    return pipeline
        .source()
        .columns()
        .effectiveColumns(
            prepared == null ? log.learnedColumns() : log.columns(prepared.columns()));
  }

  public PinnedInput relaxPinnedInput(PinnedInput asPrepared) {
    PinnedInput pinned = acceptChanged ? asPrepared.withAnyInput() : asPrepared;
    return currentLookups ? pinned.withAnyLookups() : pinned;
  }

  /**
   * Returns the selected transactions that can be replayed. One that cannot is left out if it is
   * part of a range, and fails the command if the user named it.
   */
  public List<Transaction> selectReplayable(TransactionSelector selection, TransactionLog log) {
    List<Transaction> chosen = new ArrayList<>();
    for (TransactionSelector.Chosen each : selection.selectFrom(log, pipeline.secrets())) {
      Optional<TxnException> obstacle = findReplayObstacle(each.transaction());
      if (obstacle.isEmpty()) {
        chosen.add(each.transaction());
      } else if (each.named()) {
        throw Failures.withPlace(
            "cannot replay transaction " + each.transaction().txid(), obstacle.get());
      } else if (each.transaction().status() != Status.RETRACTED) {
        context
            .runContextFor(pipeline)
            .warn(
                "transaction "
                    + each.transaction().txid()
                    + " is left out: "
                    + obstacle.get().getMessage());
      }
    }
    if (chosen.isEmpty()) {
      throw new TxnException(
          ErrorCode.WRONG_TRANSACTION,
          "no transaction that can be replayed is chosen",
          "txn inspect --all lists them");
    }
    return chosen;
  }

  /** Gives the transactions that are replayed next the state that this one leaves. */
  public void carryState(StateView view, Transaction transaction, AttemptOutcome.Staged staged)
      throws IOException {
    for (StateLookup lookup : pipeline.transform().stateLookups()) {
      view.advance(
          lookup,
          transaction,
          staged
              .outputOf(lookup.output())
              .map(rows -> Deliverer.rowsOf(rows, staged.request().folder()))
              .orElse(Deliverer.NO_ROWS));
    }
  }

  /**
   * The outputs that SQL looks up, and to which the replay gives other rows than they have of this
   * transaction.
   */
  public List<String> findChangedState(Transaction transaction, AttemptOutcome.Staged staged) {
    return pipeline.transform().stateLookups().stream()
        .map(StateLookup::output)
        .filter(
            output -> {
              Optional<StagedOutput> then =
                  transaction
                      .shareOf(output)
                      .filter(OutputShare::delivered)
                      .map(OutputShare::staged)
                      .filter(StagedOutput::changesRows);
              Optional<StagedOutput> now =
                  staged.outputOf(output).filter(StagedOutput::changesRows);
              return (then.isPresent() && now.isPresent())
                  ? !then.get().hasSameRowsAs(now.get())
                  : (then.isPresent() || now.isPresent());
            })
        .toList();
  }

  /** Refuses changed input that is, or is going to be, part of another transaction. */
  public void refuseOverlap(
      Transaction transaction, AttemptOutcome.Staged staged, TransactionLog log) {
    Prepared prepared = transaction.prepared();
    if (!acceptChanged
        || (prepared != null && prepared.input().digest().equals(staged.input().digest()))) {
      return;
    }
    long txid = transaction.txid();
    boolean isLasting = pipeline.source().coordinator().isLasting();
    log.transactionsFrom(txid + 1)
        .filter(
            later ->
                later.isLive()
                    && later.prepared() != null
                    && later.requirePrepared().input().streams().stream()
                        .anyMatch(stream -> isNoRepeatAfter(stream, txid, staged.input())))
        .findFirst()
        .ifPresent(
            later -> {
              throw overlapFailure(
                  txid,
                  "transaction " + later.txid() + " was left out since it equals the old input");
            });
    if (!staged.metadata().equals(transaction.metadata())) {
      throw overlapFailure(txid, "it now ends elsewhere");
    } else if (!pipeline.source().emitter().factory().isFreeToRead()) {
      return;
    } else if (!isLasting && transaction.status() == Status.COMMITTED) {
      throw overlapFailure(
          txid, "the source has removed its input, and the next run reads what now has that name");
    }
    Map<String, List<BatchInput.Part>> partsByName =
        staged.input().parts().stream()
            .collect(Collectors.groupingBy(part -> pipeline.secrets().unmask(part.name())));
    for (long later = txid + 1; later <= log.totals().lastTxid(); later++) {
      for (BatchInput.Part theirs :
          log.find(later)
              .filter(each -> each.status() != Status.RETRACTED)
              .map(Transaction::prepared)
              .map(each -> each.input().parts())
              .orElse(List.of())) {
        List<BatchInput.Part> ours = partsByName.get(pipeline.secrets().unmask(theirs.name()));
        if (ours != null
            && (isLasting
                || ours.stream().anyMatch(part -> InputDigest.mayBeEqual(part, theirs)))) {
          throw overlapFailure(
              txid, "transaction " + later + " has read " + theirs.name() + " since");
        }
      }
    }
  }

  /**
   * Whether {@code dedupe} may have dropped a record of {@code later} as a duplicate of a record of
   * {@code earlier}.
   */
  public boolean mayShareKeys(Transaction earlier, Transaction later) {
    Duration within = pipeline.transform().dedupeWindow();
    return !within.isZero()
        && later.txid() > earlier.txid()
        && later.prepared() != null
        && later.status() != Status.RETRACTED
        && later.time().isBefore(earlier.time().plus(within));
  }

  /**
   * Whether a later batch that was left out as a repeat would have had to apply, had {@code txid}
   * had this input.
   */
  private static boolean isNoRepeatAfter(StreamInput later, long txid, BatchInput input) {
    Long repeats = later.repeats();
    boolean isEqual =
        input.stream(later.name(), false)
            .filter(now -> now.digest().equals(later.digest()))
            .isPresent();
    return repeats != null
        && !isEqual
        && (repeats == txid || (repeats < txid && input.changes(later.name())));
  }

  private static TxnException overlapFailure(long txid, String cause) {
    return new TxnException(
        ErrorCode.SOURCE_CHANGED,
        "the changed input of transaction "
            + txid
            + " cannot be accepted: "
            + cause
            + ", so rows would be repeated or lost",
        "nothing was changed; without --accept-changed, a replay uses the input that was committed."
            + " To read this and all later input again, use txn rewind --accept-changed");
  }

  private Optional<TxnException> findReplayObstacle(Transaction transaction) {
    if (transaction.status() == Status.RETRACTED) {
      return Optional.of(
          new TxnException(
              ErrorCode.WRONG_TRANSACTION,
              "it was retracted by a rewind",
              "later transactions have its input; txn inspect lists them"));
    } else if (transaction.status() == Status.PLANNED) {
      return Optional.of(
          new TxnException(
              ErrorCode.WRONG_TRANSACTION, "it is not finished", "txn run finishes it"));
    } else if (transaction.prepared() == null && pipeline.source().emitter().isOpaque()) {
      return Optional.of(
          new TxnException(
              ErrorCode.NEVER_READ,
              "it was skipped before the emitter had reported its input",
              pipeline.source().emitter().storesPosition()
                  ? "it needs no replay, since the next transaction reads the same rows. If that"
                      + " fails too, "
                      + CORRECT_THE_CAUSE
                  : "after txn rewind --to "
                      + (transaction.txid() - 1)
                      + ", the next run reads its input again, and all that came later"));
    } else if (transaction.prepared() == null && !acceptChanged) {
      return Optional.of(
          new TxnException(
              ErrorCode.NEVER_READ,
              "it was skipped before its input was read, so no digest can prove what that was",
              "to take the source as it now is, add --accept-changed"));
    }
    return Optional.empty();
  }
}
