package dev.txn.engine.delivery;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Effect;
import dev.txn.api.output.Mark;
import dev.txn.api.output.ResultColumn;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.MarkOrigin;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.support.StoppedException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Delivers the prepared transaction to every output, and records the outcome in the log. */
public final class Deliverer {
  public static final StagedRows NO_ROWS = new Rows(0, List.of(), List.of(), Effect.PLAIN);

  private final TransactionLog log;
  private final StagingFolder staging;
  private final OutputSet outputs;

  private final RunContext context;

  private record Rows(long count, List<RowFile> files, List<ResultColumn> columns, Effect effect)
      implements StagedRows {}

  public Deliverer(
      TransactionLog log,
      StagingFolder staging,
      List<Destination> destinations,
      RunContext context) {
    this(log, staging, () -> destinations, context);
  }

  public Deliverer(
      TransactionLog log, StagingFolder staging, OutputSet outputs, RunContext context) {
    this.log = log;
    this.staging = staging;
    this.outputs = outputs;
    this.context = context;
  }

  /**
   * Throws unless every destination shows a mark that the log expects. This may complete an
   * interrupted delivery, so only a writer may call it.
   */
  public void checkMarks() {
    checkMarksOf(destination -> true);
  }

  /**
   * Like {@link #checkMarks}, but leaves out the templates' outputs that no unfinished delivery
   * concerns, so that a run pays only for the streams that it touches.
   */
  public void checkMarksOfRun() {
    Set<String> owed = log.awaitingCommit().map(Deliverer::outputsOf).orElse(Set.of());
    checkMarksOf(
        destination ->
            !Template.isOfTemplate(destination.name()) || owed.contains(destination.name()));
  }

  /**
   * Opens the outputs of a batch's streams, and checks their marks, before the batch is prepared.
   */
  public void admit(List<StreamInput> streams, List<StagedOutput> staged) {
    outputs.admit(log, streams);
    Set<String> names =
        staged.stream()
            .map(StagedOutput::name)
            .filter(Template::isOfTemplate)
            .collect(Collectors.toSet());
    checkMarksOf(destination -> names.contains(destination.name()) && !destination.isMarkKnown());
  }

  private void checkMarksOf(Predicate<Destination> chosen) {
    inCommitOrder(chosen)
        .forEach(
            destination ->
                context
                    .retrier()
                    .run(
                        () -> destination.recover(stateOf(destination), pendingMark(destination))));
  }

  /**
   * State outputs come first, so that an overflow fails the commit before any row is visible.
   * Outputs without a mark come last, so that another output's failure never makes them repeat
   * rows.
   */
  private List<Destination> inCommitOrder(Predicate<Destination> chosen) {
    return outputs.destinations().stream()
        .filter(chosen)
        .sorted(
            Comparator.comparing(Destination::isStateOutput)
                .thenComparing(Destination::holdsMark)
                .reversed())
        .toList();
  }

  private static Set<String> outputsOf(Transaction transaction) {
    return transaction.outputShares().stream().map(OutputShare::name).collect(Collectors.toSet());
  }

  /** Like {@link #checkMarks}, but changes nothing, so a read-only command may call it. */
  public void peekAtMarks() {
    inCommitOrder(destination -> true).forEach(this::peekAtMark);
  }

  /**
   * Like {@link #peekAtMarks}, but only for local marks, so that a run with nothing to do connects
   * to no server. With {@code onlyUnread}, marks that this command has read are left out.
   */
  public void peekAtLocalMarks(boolean onlyUnread) {
    inCommitOrder(
            destination -> destination.hasLocalMark() && !(onlyUnread && destination.isMarkKnown()))
        .forEach(this::peekAtMark);
  }

  private void peekAtMark(Destination destination) {
    context
        .retrier()
        .run(() -> destination.requireMatch(stateOf(destination), pendingMark(destination)));
  }

  private @Nullable Mark pendingMark(Destination destination) {
    return OutputReconciler.pendingMark(log, destination.name()).orElse(null);
  }

  /** Records which outputs show a recovered transaction's mark already. */
  public Transaction recordDeliveredOutputs(Transaction recovered) {
    Set<String> landed =
        outputs.destinations().stream()
            .filter(
                destination ->
                    OutputReconciler.pendingMark(log, destination.name())
                        .filter(destination::wasLastSeenWith)
                        .isPresent())
            .map(Destination::name)
            .collect(Collectors.toSet());
    if (!landed.isEmpty()) {
      settleLateCommits(recovered, landed);
      log.recordPartialCommit(recovered.txid(), landed);
    }
    return log.get(recovered.txid());
  }

  /** Commits the transaction, or throws and leaves it prepared. */
  public Transaction commit(Transaction prepared) {
    Set<String> delivered = new HashSet<>();
    try {
      for (List<AtomicDelivery.Part> parts : commitsOf(prepared)) {
        context.retrier().run(() -> AtomicDelivery.deliver(parts));
        parts.forEach(part -> delivered.add(part.destination().name()));
      }
    } catch (TxnException | StoppedException e) {
      recordPartialCommit(prepared.txid(), delivered);
      throw e;
    }
    settleLateCommits(prepared, delivered);
    return discardStagedFiles(log.commit(prepared.txid(), context.ticker().now()));
  }

  /**
   * Rows that are staged again keep their mark, so an earlier run's commit of the old rows may land
   * in their place. Such a share is stored as outdated. This clears it for each of the {@code
   * delivered} outputs that has acknowledged our own commit, and warns of the others.
   */
  private void settleLateCommits(Transaction transaction, Set<String> delivered) {
    long txid = transaction.txid();
    Prepared decision = transaction.requirePrepared();
    List<OutputShare> shares = new ArrayList<>();
    for (OutputShare share : decision.outputs()) {
      boolean isInDoubt =
          share.outdated() && !share.delivered() && delivered.contains(share.name());
      boolean isOurs =
          isInDoubt && findDestination(share.name()).orElseThrow().hasAcknowledged(share.mark());
      if (isInDoubt && !isOurs) {
        context.warn(
            "output \""
                + share.name()
                + "\" may have got transaction "
                + txid
                + " from an earlier run, with the earlier SQL. To be sure of its rows: txn replay"
                + " --txid "
                + txid
                + " --redo-later");
      }
      shares.add(isOurs ? new OutputShare(share.staged(), share.mark(), false) : share);
    }
    if (!shares.equals(decision.outputs())) {
      log.restage(txid, decision.withOutputs(shares));
    }
  }

  /** Gives each output one try, and skips the transaction if any of them fails. */
  public Transaction commitOrSkip(Transaction prepared) {
    Set<String> delivered = new HashSet<>();
    Map<String, String> failed = new LinkedHashMap<>();
    for (List<AtomicDelivery.Part> parts : commitsOf(prepared)) {
      try {
        AtomicDelivery.deliver(parts);
        parts.forEach(part -> delivered.add(part.destination().name()));
      } catch (TxnException e) {
        if (e.fault() == Fault.STATE_MISMATCH) {
          log.tables().discardPendingWrites();
          throw e;
        }
        parts.forEach(
            part -> failed.put(part.destination().name(), context.secrets().mask(e.getMessage())));
      }
    }
    Instant now = context.ticker().now();
    if (failed.isEmpty()) {
      settleLateCommits(prepared, delivered);
      return discardStagedFiles(log.commit(prepared.txid(), now));
    }
    recordPartialCommit(prepared.txid(), delivered);
    return discardStagedFiles(
        log.skip(
            prepared.txid(),
            now,
            failed.values().stream().distinct().collect(joining("; ")),
            failed.keySet()));
  }

  /**
   * Records which outputs have the transaction after a failed commit. State outputs never do, since
   * their rows are written only with the log's commit.
   */
  private void recordPartialCommit(long txid, Set<String> delivered) {
    log.tables().discardPendingWrites();
    outputs.destinations().stream()
        .filter(Destination::isStateOutput)
        .map(Destination::name)
        .forEach(delivered::remove);
    // The failure may have been a write to the log, of the rows that an output refused.
    if (!log.isInDoubt()) {
      settleLateCommits(log.get(txid), delivered);
      log.recordPartialCommit(txid, delivered);
    }
  }

  public Optional<Destination> findDestination(String name) {
    return outputs.destinations().stream()
        .filter(destination -> destination.name().equals(name))
        .findFirst();
  }

  public Mark newMark() {
    return markWith(MarkOrigin.ofRepair(context.ids().get()));
  }

  /** A mark for a transaction that a run prepares, and not for a repair. */
  public Mark newMarkOfRun() {
    return markWith(MarkOrigin.ofRun(context.ids().get(), log.revision()));
  }

  private Mark markWith(UUID delivery) {
    return new Mark(log.identity().id(), log.totals().lastTxid(), delivery);
  }

  /** The commits that a transaction still owes, in order. */
  private List<List<AtomicDelivery.Part>> commitsOf(Transaction transaction) {
    Path folder = staging.folderOf(transaction.requirePrepared());
    Map<String, OutputShare> owed =
        transaction.outputShares().stream()
            .filter(share -> !share.delivered())
            .collect(Collectors.toMap(OutputShare::name, share -> share));
    List<Destination> destinations =
        inCommitOrder(destination -> owed.containsKey(destination.name()));
    verify(
        destinations.size() == owed.size(),
        "a transaction has rows for an output that is not open");
    return AtomicDelivery.byGroup(
        destinations.stream()
            .map(
                destination -> {
                  OutputShare share = requireNonNull(owed.get(destination.name()));
                  return new AtomicDelivery.Part(
                      destination,
                      stateOf(destination),
                      transaction.txid(),
                      share.mark(),
                      rowsOf(share.staged(), folder),
                      Intent.Action.DELIVER);
                })
            .toList());
  }

  private Transaction discardStagedFiles(Transaction finished) {
    staging.discard(staging.folderOf(finished.requirePrepared()), context::warn);
    return finished;
  }

  public OutputState stateOf(Destination destination) {
    return log.output(destination.name()).orElseThrow();
  }

  public static StagedRows rowsOf(StagedOutput staged, Path folder) {
    return new Rows(
        staged.rows(),
        staged.files().stream().map(file -> file.toRowFile(folder)).toList(),
        staged.columns(),
        requireNonNullElse(staged.effect(), Effect.PLAIN));
  }

  /** Returns a staged file that is missing or has changed, if there is one. */
  public static Optional<Path> damagedFile(StagedOutput staged, Path folder) {
    try {
      for (StagedFile file : staged.files()) {
        if (!file.isIntactIn(folder)) {
          return Optional.of(file.toRowFile(folder).path());
        }
      }
      return Optional.empty();
    } catch (IOException e) {
      throw TxnException.of(Fault.PERMANENT, "cannot read a staged file", e);
    }
  }
}
