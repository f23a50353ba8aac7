package dev.txn.engine.delivery;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.CommitGroup;
import dev.txn.api.output.Committer;
import dev.txn.api.output.CompactingCommitter;
import dev.txn.api.output.Compaction;
import dev.txn.api.output.Delivery;
import dev.txn.api.output.KeyedCommitter;
import dev.txn.api.output.Mark;
import dev.txn.api.output.MarkingCommitter;
import dev.txn.api.output.PurgingCommitter;
import dev.txn.api.output.QueryableCommitter;
import dev.txn.api.output.ReadableCommitter;
import dev.txn.api.output.ReplacingCommitter;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.api.output.SupersedingCommitter;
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
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Wraps one output's committer, and delivers to it by a compare-and-set on its mark. Every failure
 * is reported with the output's name.
 */
public final class Destination implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Destination.class);
  private final String name;
  private final Committer committer;
  private final RunContext context;
  private final @Nullable CommitGroup<?> group;
  // The mark is cached, which saves a read before each commit. That is safe, since the commit
  // itself compares the mark.
  private boolean markIsKnown;
  private @Nullable Mark shownMark;
  private @Nullable Mark acknowledgedMark;

  private BiFunction<Long, StagedRows, StagedRows> wrapRefusable = (txid, rows) -> rows;

  /** An output that commits together with the others of its {@code group}, unless that is null. */
  public Destination(
      String name, Committer committer, @Nullable CommitGroup<?> group, RunContext context) {
    this.group = group;
    this.name = name;
    this.committer = committer;
    this.context = context;
  }

  public String name() {
    return name;
  }

  /** Throws if a commit plainly cannot succeed. */
  public void probe(List<ResultColumn> columns) {
    run(Fault.PASSING, () -> committer.probe(columns));
  }

  public boolean holdsMark() {
    return committer instanceof MarkingCommitter;
  }

  /**
   * Whether this is a {@code state} output, whose rows are in the log and are committed in one
   * write with it.
   */
  public boolean isStateOutput() {
    return committer instanceof StateCommitter;
  }

  public boolean isExactlyOnce() {
    return holdsMark() || isStateOutput();
  }

  /** Gives a {@code state} output the log and the undo folder. Does nothing for other outputs. */
  public void attachState(TransactionLog log, StagingFolder staging, boolean keepsUndo) {
    if (committer instanceof StateCommitter inState) {
      inState.attachTo(
          new StateCommitter.Home(
              name, log, new UndoFiles(staging.undoFolder()), keepsUndo, staging.root()));
    }
  }

  public boolean isKeyed() {
    return committer instanceof KeyedCommitter;
  }

  public Set<Long> undoableTxids() {
    return call(Fault.PASSING, ((KeyedCommitter) committer)::undoableTxids);
  }

  /** Whether the output is keyed, and cannot tell that somebody has changed one of its values. */
  public boolean missesChangedValues() {
    return committer instanceof KeyedCommitter keyed && !keyed.comparesValues();
  }

  public void dropUndoBefore(long txid) {
    if (committer instanceof KeyedCommitter keyed) {
      run(Fault.PASSING, () -> keyed.dropUndoBefore(txid));
    } else if (committer instanceof SupersedingCommitter superseding) {
      run(Fault.PASSING, () -> superseding.dropUndoBefore(txid));
    }
  }

  /** Reads all the rows of a keyed output; empty if it cannot give them. */
  public Optional<List<RowFile>> readAll(Path scratchFolder) {
    return committer instanceof KeyedCommitter keyed
        ? call(Fault.PASSING, () -> keyed.readAll(Files.createDirectories(scratchFolder)))
        : Optional.empty();
  }

  /**
   * Returns the rows that a keyed output got in a transaction; empty if they are not available.
   * They serve only to show examples of a difference.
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

  public boolean canCompact() {
    return committer instanceof CompactingCommitter;
  }

  public boolean isCompactionDue() {
    return committer instanceof CompactingCommitter compacting && compacting.isCompactionDue();
  }

  public Compaction.Result compact(Compaction request) {
    return call(Fault.PASSING, () -> ((CompactingCommitter) committer).compact(request));
  }

  public List<PurgingCommitter.Leftover> purge() {
    return committer instanceof PurgingCommitter purging
        ? call(Fault.PASSING, purging::purge)
        : List.of();
  }

  public boolean canBeQueried() {
    return committer instanceof QueryableCommitter;
  }

  public Optional<String> selectAll(Path scratchFolder, List<ResultColumn> columns) {
    return call(
        Fault.PASSING,
        () ->
            ((QueryableCommitter) committer)
                .selectAll(Files.createDirectories(scratchFolder), columns));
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

  /** Returns the txids whose rows in a keyed output were changed by someone else. */
  public Set<Long> alteredTxids() {
    return committer instanceof KeyedCommitter keyed
        ? call(Fault.PASSING, keyed::alteredTxids)
        : Set.of();
  }

  /** Lets the output refuse rows, which then become rejects of their transaction. */
  public void allowRefusals(TransactionLog log, Policy policy) {
    wrapRefusable =
        (txid, rows) -> new RefusableRows(rows, txid, name, log, policy, context.secrets());
  }

  private Optional<ReadableCommitter> readable() {
    return committer instanceof ReadableCommitter readable
            && call(Fault.PASSING, readable::tellsTransactionsApart)
        ? Optional.of(readable)
        : Optional.empty();
  }

  /** Returns the txids of which the output holds rows; empty if the output cannot be read back. */
  public Set<Long> heldTxids() {
    return readable().map(readable -> call(Fault.PASSING, readable::heldTxids)).orElse(Set.of());
  }

  /** Returns the txids that the output can tell it has rows of: a keyed one tells by its undo. */
  public Set<Long> knownTxids() {
    return isKeyed() ? undoableTxids() : heldTxids();
  }

  /** Reads back the output's rows of a transaction; empty if the output cannot be read back. */
  public Optional<List<RowFile>> readBack(long txid, Path scratchFolder) {
    return readable()
        .map(
            readable ->
                call(
                    Fault.PASSING,
                    () -> readable.readBack(txid, Files.createDirectories(scratchFolder))));
  }

  /** Reads the mark that the output shows now; null if it has none. */
  public @Nullable Mark currentMark() {
    readMark();
    return shownMark;
  }

  public boolean wasLastSeenWith(Mark mark) {
    return markIsKnown && mark.equals(shownMark);
  }

  public boolean hasLocalMark() {
    return committer instanceof MarkingCommitter marking && marking.hasLocalMark();
  }

  /** Whether reading the output's mark needs a connection to a server. */
  public boolean hasRemoteMark() {
    return holdsMark() && !hasLocalMark();
  }

  /**
   * Whether the output shows a mark that the log expects, or the mark of the pending delivery.
   * Changes nothing at the output.
   */
  boolean matches(OutputState state, @Nullable Mark pending) {
    // A mark that was only peeked at may not be durable, so no commit may build on it.
    markIsKnown = false;
    shownMark =
        committer instanceof MarkingCommitter marking
            ? call(Fault.PASSING, marking::peekMark).orElse(null)
            : null;
    return showsExpectedMark(state, pending);
  }

  /** Throws if the output holds marks and {@link #matches} is false. */
  void requireMatch(OutputState state, @Nullable Mark pending) {
    if (holdsMark() && !matches(state, pending)) {
      throw MarkMismatch.of(label(), state, shownMark);
    }
  }

  /**
   * Like {@link #requireMatch}, for a writer: first completes the delivery whose mark the output
   * shows.
   */
  void recover(OutputState state, @Nullable Mark pending) {
    readMark();
    if (holdsMark() && !showsExpectedMark(state, pending)) {
      throw MarkMismatch.of(label(), state, shownMark);
    }
  }

  private boolean showsExpectedMark(OutputState state, @Nullable Mark pending) {
    return state.expectsMark(shownMark) || (pending != null && pending.equals(shownMark));
  }

  /**
   * Commits the delivery, unless the destination already shows its mark. The rows are read only if
   * a commit is needed.
   */
  public void deliver(
      OutputState state, long txid, Mark mark, StagedRows staged, Intent.Action action) {
    AtomicDelivery.deliver(
        List.of(new AtomicDelivery.Part(this, state, txid, mark, staged, action)));
  }

  public boolean hasGroup() {
    return group != null;
  }

  @Nullable CommitGroup<?> group() {
    return group;
  }

  boolean isMarkKnown() {
    return markIsKnown;
  }

  /**
   * Whether the destination shows this mark. Throws if it shows neither that nor one that the log
   * expects.
   */
  boolean shows(Mark mark, OutputState state) {
    if (!markIsKnown) {
      readMark();
    }
    if (!mark.equals(shownMark) && !state.expectsMark(shownMark)) {
      throw MarkMismatch.of(label(), state, shownMark);
    }
    return mark.equals(shownMark);
  }

  void noteCommitted(Mark mark) {
    shownMark = mark;
    acknowledgedMark = mark;
  }

  /** Whether this process's own commit is known to be the one that wrote the mark. */
  boolean hasAcknowledged(Mark mark) {
    return mark.equals(acknowledgedMark);
  }

  @Override
  public void close() {
    Failures.closeOrWarn(committer, label(), context::warn);
  }

  /** Reads the mark again after a commit has failed, and returns whether it is another one now. */
  boolean markHasMoved(TxnException failure) {
    Mark expected = shownMark;
    try {
      readMark();
    } catch (TxnException e) {
      if (failure.fault() == Fault.STATE_MISMATCH) {
        throw e;
      }
      failure.addSuppressed(e);
      return false;
    }
    return !Objects.equals(shownMark, expected);
  }

  private void readMark() {
    markIsKnown = false;
    shownMark =
        committer instanceof MarkingCommitter marking
            ? call(Fault.PASSING, marking::recoverMark).orElse(null)
            : null;
    markIsKnown = true;
    LOG.debug("{} shows the mark {}", label(), shownMark);
  }

  CommitGroup.Change changeOf(AtomicDelivery.Part part) {
    return new CommitGroup.Change(
        committer,
        switch (part.action()) {
          case DELIVER -> CommitGroup.Action.COMMIT;
          case REPLACE, REMOVE -> CommitGroup.Action.REPLACE;
          case UNDO, CLEAR -> CommitGroup.Action.UNDO;
        },
        deliveryOf(part));
  }

  private Delivery deliveryOf(AtomicDelivery.Part part) {
    StagedRows rows = part.rows();
    LOG.info(
        "{}: {} transaction {}, {} rows",
        label(),
        part.action().name().toLowerCase(Locale.ROOT),
        part.txid(),
        rows.count());
    return new Delivery(
        part.txid(),
        holdsMark() ? shownMark : part.state().confirmed(),
        part.mark(),
        rows.count() == 0 ? rows : wrapRefusable.apply(part.txid(), rows));
  }

  void commit(AtomicDelivery.Part part) {
    Delivery delivery = deliveryOf(part);
    run(
        Fault.OUTCOME_UNKNOWN,
        () -> {
          switch (part.action()) {
            case DELIVER -> committer.commit(delivery);
            case REPLACE, REMOVE -> ((ReplacingCommitter) committer).replace(delivery);
            case UNDO -> ((KeyedCommitter) committer).undo(delivery);
            case CLEAR -> ((StateCommitter) committer).clear();
          }
        });
  }

  private interface Step {
    void run() throws IOException;
  }

  private void run(Fault ioFault, Step step) {
    call(
        ioFault,
        () -> {
          step.run();
          return true;
        });
  }

  private <T> T call(Fault ioFault, Callable<T> call) {
    try {
      return call.call();
    } catch (Exception e) {
      throw Failures.withPlace(label(), Failures.classify(e, ioFault));
    }
  }

  private String label() {
    return "output \"" + name + "\"";
  }
}
