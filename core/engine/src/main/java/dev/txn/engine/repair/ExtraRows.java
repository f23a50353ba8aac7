package dev.txn.engine.repair;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.Keying;
import dev.txn.api.output.Merge;
import dev.txn.api.output.RowFile;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.LogReader;
import dev.txn.engine.model.Intent;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Finds and removes an output's rows of transactions that the log has no record of. They were
 * written by a state that was lost, or that was newer than a restored backup. The same input is
 * usually read again, which makes these rows duplicates.
 *
 * @param acceptedUpTo the txid up to which the user has chosen to keep the extra rows
 */
public record ExtraRows(Destination destination, NavigableSet<Long> txids, long acceptedUpTo) {
  private static final int MAX_FILES_NAMED = 3;

  /**
   * Queries the output, and changes nothing. A {@code state} output has no extra rows, since it is
   * part of the log.
   */
  public static ExtraRows find(Destination destination, LogReader log) {
    NavigableSet<Long> txids =
        new TreeSet<>(destination.isStateOutput() ? Set.of() : destination.knownTxids());
    txids.removeIf(txid -> log.find(txid).isPresent());
    return new ExtraRows(destination, txids, log.extraKeptUpTo(destination.name()));
  }

  public SortedSet<Long> accepted() {
    return txids.headSet(acceptedUpTo, true);
  }

  public SortedSet<Long> unaccepted() {
    return txids.tailSet(acceptedUpTo, false);
  }

  /**
   * Returns a colon and the names of one transaction's files, for use in a message. The text is
   * empty unless the output is a local folder.
   */
  public String describeFiles(long txid, Path scratchFolder) {
    List<String> files =
        !destination.hasLocalMark()
            ? List.of()
            : destination.readBack(txid, scratchFolder).orElse(List.of()).stream()
                .map(RowFile::path)
                .filter(file -> !file.startsWith(scratchFolder))
                .map(Path::toString)
                .toList();
    if (files.isEmpty()) {
      return "";
    }
    return ": "
        + files.stream().limit(MAX_FILES_NAMED).collect(joining(", "))
        + (files.size() > MAX_FILES_NAMED
            ? " and " + (files.size() - MAX_FILES_NAMED) + " more"
            : "");
  }

  /** Throws unless {@link #remove} can work after the adoption. */
  public void requireRemovable(LogReader log, AdoptPlan adoptPlan) {
    boolean isKnown =
        !adoptPlan.consequences().isEmpty()
            || log.outputs().stream().anyMatch(output -> output.name().equals(destination.name()));
    if (!isKnown
        || (!adoptPlan.isLogBehind()
            && (log.awaitingCommit().isPresent() || log.intent().isPresent()))) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "extra rows cannot be removed from a new output, or while a delivery or a repair is"
              + " unfinished",
          "leave --remove-extra out for now, and add it after the next txn run");
    } else if (destination.isKeyed()
        && destination.undoableTxids().stream()
            .anyMatch(txid -> txid > txids.first() && !txids.contains(txid))) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "output \""
              + destination.name()
              + "\" is keyed, and has merged later transactions on top of its extra rows",
          "take those back first, with txn rewind --to "
              + txids.last()
              + ", and then remove the extra rows");
    }
  }

  /**
   * Whether the output knows every transaction that a lost state gave it. A keyed table knows them
   * only by its undo, which expires from the oldest on.
   */
  public boolean areAllKnown(LogReader log, AdoptPlan adoptPlan) {
    if (!destination.isKeyed()) {
      return destination.canReplace();
    }
    OptionalLong firstLost =
        LongStream.concat(
                log.lostTxidsOf(destination.name()).stream().mapToLong(Long::longValue),
                LongStream.of(log.totals().oldestUnfinished())
                    .filter(next -> adoptPlan.isLogBehind()))
            .filter(txid -> txid > acceptedUpTo)
            .min();
    return destination.isStateOutput()
        || firstLost.isEmpty()
        || destination.undoableTxids().stream().anyMatch(txid -> txid <= firstLost.getAsLong());
  }

  /**
   * Call it unless {@link #areAllKnown}. The next run would add the unknown rows to a sum again.
   */
  public void refuseIfLeftInSum(@Nullable Keying keying, AdoptPlan adoptPlan) {
    if (keying != null
        && keying.merge().containsValue(Merge.SUM)
        && (!txids.isEmpty() || adoptPlan.hasUnknownMark(destination.name()))) {
      throw new TxnException(
          ErrorCode.CANNOT_UNDO,
          "output \""
              + destination.name()
              + "\" has no undo for the first lost transaction. If it has rows of that one, its"
              + " sums would count them twice",
          "nothing was changed. If the source still has all input, drop the table, adopt again, and"
              + " run txn replay --txid 1.. before txn run. Otherwise only --keep-extra keeps the"
              + " sums, and counts again what is read again");
    }
  }

  /**
   * Removes the rows, newest transaction first, with one commit for each. After a kill, running the
   * same command again removes the rest.
   */
  public void remove(IntentExecutor executor) {
    NavigableSet<Long> left = txids;
    while (!left.isEmpty()) {
      for (long txid : left.descendingSet()) {
        executor.commitWithoutRows(
            destination, txid, destination.isKeyed() ? Intent.Action.UNDO : Intent.Action.REMOVE);
      }
      // Removing a complete batch brings back the rows that it had replaced, which may be extra
      // too.
      left =
          executor
              .context()
              .retrier()
              .get(() -> find(destination, executor.log()))
              .txids()
              .headSet(left.first(), false);
    }
  }
}
