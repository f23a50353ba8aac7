package dev.txn.engine.protocol;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.output.Mark;
import dev.txn.api.output.RowFile;
import dev.txn.api.output.StagedRows;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.OutputState;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Staging;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.support.Stopped;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Takes the prepared transaction to every output, and records how that ended. */
public final class Deliverer {
  private final TransactionLog log;
  private final Staging staging;
  private final List<Destination> destinations;
  private final Retries retries;
  private final Conditions conditions;

  private record Rows(long count, List<RowFile> files) implements StagedRows {}

  public Deliverer(
      TransactionLog log, Staging staging, List<Destination> destinations, Retries retries) {
    this.log = log;
    this.staging = staging;
    // Those without a mark come last, so that another's failure never makes them repeat rows.
    this.destinations =
        destinations.stream()
            .sorted(Comparator.comparing(destination -> !destination.holdsMark()))
            .toList();
    this.retries = retries;
    this.conditions = retries.conditions();
  }

  /** Refuses to go on unless every destination is where the log says. */
  public void checkMarks() {
    for (Destination destination : destinations) {
      Mark pending = OutputChanges.pendingMark(log, destination.name()).orElse(null);
      retries.run(() -> destination.check(stateOf(destination), pending));
    }
  }

  /** Records which outputs show a recovered transaction's mark already. */
  Transaction noteWhatHasLanded(Transaction recovered) {
    Set<String> landed =
        destinations.stream()
            .filter(
                destination ->
                    OutputChanges.pendingMark(log, destination.name())
                        .filter(destination::wasLastSeenWith)
                        .isPresent())
            .map(Destination::name)
            .collect(Collectors.toSet());
    if (!landed.isEmpty()) {
      log.commitInPart(recovered.txid(), landed);
    }
    return log.get(recovered.txid());
  }

  /** Commits the transaction, or throws and leaves it prepared. */
  Transaction commit(Transaction prepared) {
    Set<String> delivered = new HashSet<>();
    try {
      for (Destination destination : destinations) {
        retries.run(() -> deliver(prepared, destination));
        delivered.add(destination.name());
      }
    } catch (TxnException | Stopped e) {
      log.commitInPart(prepared.txid(), delivered);
      throw e;
    }
    return finish(log.commit(prepared.txid(), conditions.ticker().now()));
  }

  /** Gives each output one try, and skips the transaction if any of them fails. */
  Transaction commitOrSkip(Transaction prepared) {
    Set<String> delivered = new HashSet<>();
    Map<String, String> failed = new LinkedHashMap<>();
    for (Destination destination : destinations) {
      try {
        deliver(prepared, destination);
        delivered.add(destination.name());
      } catch (TxnException e) {
        if (e.fault() == Fault.STATE_MISMATCH) {
          throw e;
        }
        failed.put(destination.name(), conditions.secrets().mask(e.getMessage()));
      }
    }
    Instant now = conditions.ticker().now();
    if (failed.isEmpty()) {
      return finish(log.commit(prepared.txid(), now));
    }
    log.commitInPart(prepared.txid(), delivered);
    return finish(
        log.skip(prepared.txid(), now, String.join("; ", failed.values()), failed.keySet()));
  }

  /**
   * Gives one output the {@code lacking} part of what is staged for a finished transaction, under a
   * new mark.
   */
  public void redeliver(
      long txid,
      Destination destination,
      StagedOutput staged,
      StagedOutput lacking,
      Path folder,
      boolean replacing) {
    Mark mark = newMark();
    // Taken before the announcement, since the new mark is the goal and not a starting point.
    OutputState state = stateOf(destination);
    log.expectRedelivery(destination.name(), mark);
    retries.run(() -> destination.deliver(state, txid, mark, rowsOf(lacking, folder), replacing));
    log.confirmRedelivery(txid, staged, mark);
  }

  Mark newMark() {
    return new Mark(log.identity().id(), log.progress().lastTxid(), conditions.ids().get());
  }

  private void deliver(Transaction transaction, Destination destination) {
    Path folder = staging.folderOf(transaction.requirePrepared());
    for (OutputRecord output : transaction.requirePrepared().outputs()) {
      if (output.name().equals(destination.name()) && !output.delivered()) {
        destination.deliver(
            stateOf(destination),
            transaction.txid(),
            output.mark(),
            rowsOf(output.staged(), folder),
            false);
      }
    }
  }

  private Transaction finish(Transaction finished) {
    staging.discard(staging.folderOf(finished.requirePrepared()), conditions::warn);
    return finished;
  }

  private OutputState stateOf(Destination destination) {
    return log.outputs().stream()
        .filter(state -> state.name().equals(destination.name()))
        .findFirst()
        .orElseThrow();
  }

  private static StagedRows rowsOf(StagedOutput staged, Path folder) {
    return new Rows(staged.rows(), staged.files().stream().map(file -> file.in(folder)).toList());
  }
}
