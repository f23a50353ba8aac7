package dev.txn.engine.delivery;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Committer;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.ReadableCommitter;
import dev.txn.api.output.ReplacingCommitter;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.keyed.StateCommitter;
import dev.txn.engine.keyed.UndoFiles;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.pipeline.Policy;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** One output's committer, and the compare-and-set on its mark. Failures come with its name. */
public final class Destination implements AutoCloseable {
  private final String name;
  private final Committer committer;
  private final RunContext conditions;
  // The mark as last seen, which spares a read before each commit. The commit itself compares.
  private boolean markIsKnown;
  private @Nullable Mark shown;

  private BiFunction<Long, StagedRows, StagedRows> refusable = (txid, rows) -> rows;

  public Destination(String name, Committer committer, RunContext conditions) {
    this.name = name;
    this.committer = committer;
    this.conditions = conditions;
  }

  public String name() {
    return name;
  }

  /** Throws if a commit plainly cannot succeed. */
  public void probe(List<ResultColumn> columns) {
    call(
        Fault.PASSING,
        () -> {
          committer.probe(columns);
          return true;
        });
  }

  public boolean holdsMark() {
    return committer instanceof MarkingCommitter;
  }

  /** Whether its rows are in the log, and are committed in one write with it. */
  public boolean isInState() {
    return committer instanceof StateCommitter;
  }

  public boolean isExactlyOnce() {
    return holdsMark() || isInState();
  }

  /** Tells an output that is in the state where that is. */
  public void use(TransactionLog log, StagingFolder staging, boolean keepsUndo) {
    if (committer instanceof StateCommitter inState) {
      inState.moveInto(
          new StateCommitter.Home(name, log, new UndoFiles(staging.undoFolder()), keepsUndo));
    }
  }

  public boolean isKeyed() {
    return committer instanceof KeyedCommitter;
  }

  public Set<Long> undoableTxids() {
    return call(Fault.PASSING, ((KeyedCommitter) committer)::undoableTxids);
  }

  public void dropUndoBefore(long txid) {
    if (committer instanceof KeyedCommitter keyed) {
      call(
          Fault.PASSING,
          () -> {
            keyed.dropUndoBefore(txid);
            return true;
          });
    }
  }

  /**
   * The rows that a keyed output got in a transaction; empty if it cannot tell. They only
   * illustrate a difference.
   */
  public Optional<List<RowFile>> rowsMerged(long txid, Path scratchFolder) {
    try {
      return committer instanceof StateCommitter inState
          ? inState.rowsOf(txid, Files.createDirectories(scratchFolder))
          : Optional.empty();
    } catch (IOException | TxnException e) {
      return Optional.empty();
    }
  }

  public boolean canReplace() {
    return committer instanceof ReplacingCommitter && readable().isPresent();
  }

  public boolean canBeReadBack() {
    return readable().isPresent();
  }

  public boolean convertsValues() {
    return committer instanceof ReadableCommitter readable && readable.convertsValues();
  }

  /** The transactions whose rows in a keyed output someone else has changed. */
  public Set<Long> alteredTxids() {
    return committer instanceof KeyedCommitter keyed
        ? call(Fault.PASSING, keyed::alteredTxids)
        : Set.of();
  }

  /** Lets the output refuse rows, which are then bad records of their transaction. */
  public void mayRefuse(TransactionLog log, Policy policy) {
    refusable =
        (txid, rows) -> new RefusableRows(rows, txid, name, log, policy, conditions.secrets());
  }

  private Optional<ReadableCommitter> readable() {
    return committer instanceof ReadableCommitter readable
            && call(Fault.PASSING, readable::tellsTransactionsApart)
        ? Optional.of(readable)
        : Optional.empty();
  }

  /** The transactions that it has rows of; none if it cannot tell. */
  public Set<Long> heldTxids() {
    return readable().map(readable -> call(Fault.PASSING, readable::heldTxids)).orElse(Set.of());
  }

  /** What it holds of a transaction; empty if it cannot tell. */
  public Optional<List<RowFile>> readBack(long txid, Path scratchFolder) {
    return readable()
        .map(
            readable ->
                call(
                    Fault.PASSING,
                    () -> readable.readBack(txid, Files.createDirectories(scratchFolder))));
  }

  /** The mark that it shows now, if any. */
  public @Nullable Mark currentMark() {
    readMark();
    return shown;
  }

  boolean wasLastSeenWith(Mark mark) {
    return markIsKnown && mark.equals(shown);
  }

  public boolean hasLocalMark() {
    return committer instanceof MarkingCommitter marking && marking.hasLocalMark();
  }

  /** Whether only a server can tell its mark. */
  public boolean hasRemoteMark() {
    return holdsMark() && !hasLocalMark();
  }

  /**
   * Whether it shows a mark that the log accounts for, or that of the delivery under way. It
   * changes nothing.
   */
  boolean matches(OutputState state, @Nullable Mark pending) {
    // A mark that was only peeked at may not be durable, so no commit may build on it.
    markIsKnown = false;
    shown =
        committer instanceof MarkingCommitter marking
            ? call(Fault.PASSING, marking::peekMark).orElse(null)
            : null;
    return isExplained(state, pending);
  }

  /** Refuses a destination that {@link #matches} does not. */
  void requireMatch(OutputState state, @Nullable Mark pending) {
    if (holdsMark() && !matches(state, pending)) {
      throw mismatch(state);
    }
  }

  /** The same for a writer, which first completes the delivery whose mark it finds. */
  void recover(OutputState state, @Nullable Mark pending) {
    readMark();
    if (holdsMark() && !isExplained(state, pending)) {
      throw mismatch(state);
    }
  }

  private boolean isExplained(OutputState state, @Nullable Mark pending) {
    return state.explains(shown) || (pending != null && pending.equals(shown));
  }

  /**
   * Makes sure that the destination has the delivery. The rows are asked for only if it lacks it.
   */
  public void deliver(
      OutputState state, long txid, Mark mark, StagedRows staged, Intent.Action action) {
    StagedRows rows = staged.count() == 0 ? staged : refusable.apply(txid, staged);
    if (!holdsMark()) {
      commit(new Delivery(txid, state.confirmed(), mark, rows), action);
      return;
    } else if (!markIsKnown) {
      readMark();
    }
    while (!mark.equals(shown)) {
      Mark expected = shown;
      if (!state.explains(expected)) {
        throw mismatch(state);
      }
      try {
        commit(new Delivery(txid, expected, mark, rows), action);
        shown = mark;
      } catch (TxnException e) {
        // This commit may have landed after all, or an earlier one that was in doubt.
        if (!markHasMovedFrom(expected, e)) {
          throw e;
        }
      }
    }
  }

  @Override
  public void close() {
    Failures.closeOrWarn(committer, subject(), conditions::warn);
  }

  private boolean markHasMovedFrom(@Nullable Mark expected, TxnException failure) {
    try {
      readMark();
    } catch (TxnException e) {
      if (failure.fault() == Fault.STATE_MISMATCH) {
        throw e;
      }
      failure.addSuppressed(e);
      return false;
    }
    return !Objects.equals(shown, expected);
  }

  private void readMark() {
    markIsKnown = false;
    shown =
        committer instanceof MarkingCommitter marking
            ? call(Fault.PASSING, marking::recoverMark).orElse(null)
            : null;
    markIsKnown = true;
  }

  private void commit(Delivery delivery, Intent.Action action) {
    call(
        Fault.OUTCOME_UNKNOWN,
        () -> {
          switch (action) {
            case DELIVER -> committer.commit(delivery);
            case REPLACE, REMOVE -> ((ReplacingCommitter) committer).replace(delivery);
            case UNDO -> ((KeyedCommitter) committer).undo(delivery);
            case CLEAR -> ((StateCommitter) committer).clear();
          }
          return true;
        });
  }

  private <T> T call(Fault ioFault, Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw Failures.at(subject(), Failures.classify(e, ioFault));
    }
  }

  private TxnException mismatch(OutputState state) {
    Mark confirmed = state.confirmed();
    String cause;
    String hint;
    if (shown == null) {
      cause = "has lost this pipeline's mark, so it was deleted or replaced";
      hint = "bring it back, with the hidden files, table or topic that hold the mark";
    } else if (confirmed == null || !confirmed.pipeline().equals(shown.pipeline())) {
      cause =
          "has a mark that this state did not write, at transaction "
              + shown.highestTxid()
              + ": a state was deleted, or another pipeline has the same name";
      hint = "bring back the state that wrote it, or give this pipeline another name";
    } else if (shown.highestTxid() == confirmed.highestTxid()) {
      cause =
          "shows another mark than the state expects, though both have got as far as transaction "
              + shown.highestTxid()
              + ": one of the two was restored or copied, and the other has had a replay, a rewind"
              + " or a delivery since";
      hint = "bring back the newer of the two";
    } else {
      cause =
          "shows a mark from transaction "
              + shown.highestTxid()
              + ", but the state expects one from "
              + confirmed.highestTxid()
              + ": one of the two was restored or copied";
      hint =
          "bring back the newer "
              + (shown.highestTxid() < confirmed.highestTxid() ? "output" : "state");
    }
    return new TxnException(
        Fault.STATE_MISMATCH,
        subject() + ": " + state.destination() + " " + cause,
        hint
            + ". Or accept it as it is with txn adopt, which first names what may be missing or"
            + " repeated");
  }

  private String subject() {
    return "output \"" + name + "\"";
  }
}
