package dev.txn.engine.repair;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.txn.api.output.Keying;
import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.AdoptionLog;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Policy;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.statedir.StagingFolder;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans {@code txn adopt}: works out how the log must change to agree with the outputs as they are
 * now, and which rows may then be missing or repeated.
 */
public final class AdoptPlan {
  private final TransactionLog log;
  private final RunContext context;
  private final List<String> consequences = new ArrayList<>();
  private final OutputStatements statements = new OutputStatements();
  private final List<OutputState> states = new ArrayList<>();
  private final List<MissedWork> missed = new ArrayList<>();
  private final Set<String> withUnknownMark = new HashSet<>();
  private final List<Destination> destinations;

  /** Maps the stored name of each output that continues to its current name. */
  private final Map<String, String> currentNames = new HashMap<>();

  /**
   * For each keyed output, which cannot be read back: the first transaction that the output is
   * known to lack.
   */
  private final Map<String, Long> lackingFrom = new HashMap<>();

  /** The highest txid in any mark that the log has no record of. */
  private long highestUnknownTxid;

  /**
   * Reads every output's mark, and changes nothing.
   *
   * @param givesInputOnce whether the source cannot give committed input again
   */
  public AdoptPlan(
      TransactionLog log,
      List<OutputReconciler.Declared> today,
      boolean givesInputOnce,
      RunContext context) {
    this.log = log;
    this.context = context;
    this.destinations = today.stream().map(OutputReconciler.Declared::destination).toList();
    List<OutputState> known = new ArrayList<>(log.outputs());
    Set<String> declared =
        today.stream().map(output -> output.destination().name()).collect(Collectors.toSet());
    for (OutputReconciler.Declared output : today) {
      Optional<OutputState> before =
          known.stream()
              .filter(
                  state ->
                      state.name().equals(output.destination().name())
                          || (!declared.contains(state.name())
                              && output.location() != null
                              && output.location().equals(state.destination())
                              && (!output.destination().isStateOutput()
                                  || Objects.equals(output.keying(), state.keying()))))
              .findFirst();
      before.ifPresent(known::remove);
      examineOutput(output, before.orElse(null));
    }
    for (OutputState gone : known) {
      statements.add(
          gone.name(),
          "is forgotten, and gets nothing after transaction " + log.totals().lastCommitted() + ".");
      planToEmpty(gone);
    }
    consequences.addAll(0, statements.sentences());
    missed.forEach(
        each ->
            consequences.add("The next run will report that " + each.warning().message() + "."));
    log.intent()
        .filter(intent -> !consequences.isEmpty())
        .ifPresent(
            intent ->
                consequences.add(
                    "The rest of an unfinished "
                        + intent.command()
                        + " is given up, so "
                        + intent.command()
                        + " again afterwards."));
    if (isLogBehind()) {
      describeUnseenTransactions(givesInputOnce);
    }
  }

  private void describeUnseenTransactions(boolean givesInputOnce) {
    long oldest = log.totals().oldestUnfinished();
    long last = log.totals().lastTxid();
    consequences.add(
        "The state has not seen "
            + formatRange(oldest, highestUnknownTxid)
            + " finish. "
            + (givesInputOnce
                ? "The source gives its input only once, so no run can read those changes again."
                    + " txn has to start anew with the rows that the source has now."
                : "The next run reads their input again as new, from transaction "
                    + (Math.max(highestUnknownTxid, last) + 1)
                    + " on, so those rows may be repeated."));
    if (log.totals().unfinished() > 0) {
      consequences.add(
          "The unfinished "
              + formatRange(oldest, last)
              + " will be skipped, and may be missing."
              + (givesInputOnce
                  ? ""
                  : " To make sure, run txn replay --txid "
                      + oldest
                      + ".."
                      + last
                      + " --accept-changed afterwards."));
    }
  }

  public List<String> consequences() {
    return List.copyOf(consequences);
  }

  /**
   * Stores the result in {@code target}: the log that was examined or, if there was no state, the
   * new log that replaces the empty stand-in.
   */
  public void storeIn(TransactionLog target, StagingFolder staging) throws IOException {
    if (target.intent().isPresent()) {
      SkipPlan.endIntent(target, staging);
    }
    missed.forEach(target.missedWork()::add);
    // The outputs are stored last. Until then the marks still mismatch, so no run can start after a
    // crash in between.
    while (isLogBehind() && target.totals().unfinished() > 0) {
      Transaction oldest = target.get(target.totals().oldestUnfinished());
      if (oldest.prepared() != null) {
        staging.keepInputOf(oldest);
        if (oldest.status() == Status.PREPARED) {
          target.recordPartialCommit(oldest.txid(), outputsWith(oldest.txid()));
        }
      }
      target.skip(
          oldest.txid(),
          context.ticker().now(),
          "the outputs were adopted at a later transaction, and may have this one",
          Set.of());
    }
    new AdoptionLog(target)
        .adopt(new AdoptionLog.Adopted(states, currentNames, lackingFrom, highestUnknownTxid));
    target.clearFailure();
  }

  /** The stored names of the outputs that show the rows of a transaction. */
  private Set<String> outputsWith(long txid) {
    Set<String> names =
        destinations.stream()
            .filter(output -> !output.isStateOutput())
            .filter(output -> context.retrier().get(output::knownTxids).contains(txid))
            .map(Destination::name)
            .collect(Collectors.toSet());
    return currentNames.keySet().stream()
        .filter(stored -> names.contains(currentNames.get(stored)))
        .collect(Collectors.toSet());
  }

  boolean hasUnknownMark(String output) {
    return withUnknownMark.contains(output);
  }

  /** Whether the outputs are ahead of the log. If so, all unfinished transactions are skipped. */
  public boolean isLogBehind() {
    return highestUnknownTxid >= log.totals().oldestUnfinished();
  }

  private void examineOutput(OutputReconciler.Declared output, @Nullable OutputState before) {
    String name = output.destination().name();
    Mark shown =
        context
            .retrier()
            .get(() -> Optional.ofNullable(output.destination().currentMark()))
            .orElse(null);
    long firstUnprepared = log.firstUnprepared();
    if (before != null && before.type().equals(output.type())) {
      currentNames.put(before.name(), name);
      if (!before.name().equals(name)) {
        consequences.add("Output \"" + before.name() + "\" is now called \"" + name + "\".");
      }
      describeKeying(output, before);
      if (!output.destination().holdsMark()
          && !Objects.equals(before.destination(), output.location())) {
        consequences.add(
            "Output \""
                + name
                + "\" now goes to "
                + output.location()
                + ", which txn replay --append can give earlier transactions.");
      }
      Optional<Mark> pending = OutputReconciler.pendingMark(log, before.name());
      if (!output.destination().holdsMark()
          || before.expectsMark(shown)
          || (shown != null && pending.equals(Optional.of(shown)))) {
        states.add(
            output.toState(
                before.firstTxid(),
                before.confirmed(),
                Stream.concat(
                        before.doubtful().stream(),
                        pending.filter(mark -> log.intent().isPresent()).stream())
                    .toList()));
        return;
      }
    } else if (before != null) {
      planToEmpty(before);
    }
    OptionalLong delivered = shown == null ? OptionalLong.empty() : txidOf(shown);
    if (shown != null && delivered.isEmpty()) {
      withUnknownMark.add(name);
      if (before != null) {
        UnseenRepair.find(log, before.name(), output.destination(), shown, context)
            .ifPresent(repair -> note(before.name(), repair));
      }
    }
    states.add(
        output.toState(before == null ? firstUnprepared : before.firstTxid(), shown, List.of()));
    if (before != null || shown != null) {
      describeMark(name, before, shown, delivered);
    }
  }

  private void note(String storedName, UnseenRepair repair) {
    repair.rewound().stream()
        .findFirst()
        .ifPresent(txid -> lackingFrom.merge(storedName, txid, Math::min));
    missed.add(repair.asMissedWork(context.ticker().now()));
  }

  private void describeKeying(OutputReconciler.Declared output, OutputState before) {
    Keying then = before.keying();
    Keying now = output.keying();
    if (!Objects.equals(then, now)) {
      consequences.add(
          "Output \""
              + before.name()
              + "\" gets "
              + requireNonNullElse(now, "no key")
              + ". txn replay --txid 1.. would apply that to the past.");
      if (output.destination().isStateOutput()
          && !requireNonNull(then).key().equals(requireNonNull(now).key())) {
        planToEmpty(before);
      }
    }
  }

  private void planToEmpty(OutputState output) {
    if (output.keying() != null) {
      lackingFrom.put(output.name(), 1L);
    }
    log.tables()
        .find(output.name())
        .ifPresent(
            table ->
                consequences.add(
                    "The "
                        + table.rows()
                        + " rows that the state holds of \""
                        + output.name()
                        + "\" are deleted."));
  }

  private void describeMark(
      String name, @Nullable OutputState before, @Nullable Mark shown, OptionalLong delivered) {
    // A prepared transaction that was already delivered to the output is not delivered again, so
    // the output may lack that one too.
    long last =
        log.awaitingCommit()
            .filter(
                prepared ->
                    before == null || OutputReconciler.pendingMark(log, before.name()).isEmpty())
            .map(Transaction::txid)
            .orElse(log.totals().lastCommitted());
    if (shown != null && delivered.isEmpty()) {
      highestUnknownTxid = Math.max(highestUnknownTxid, shown.highestTxid());
      statements.add(
          name,
          "has a mark from transaction "
              + shown.highestTxid()
              + " that the state does not know."
              + (last == 0
                  ? ""
                  : " If a replay or a rewind came after the backup, make it again."));
      if (shown.highestTxid() > last) {
        return;
      }
    }
    long firstEver = before == null ? 1 : before.firstTxid();
    long first = delivered.isPresent() ? delivered.getAsLong() + 1 : firstEver;
    if (before != null && before.keying() != null && (shown == null || delivered.isPresent())) {
      lackingFrom.merge(before.name(), shown == null ? 1 : first, Math::min);
    }
    statements.add(
        name,
        first > last
            ? "is accepted as it is."
            : "may lack " + formatRange(first, last) + ", which txn replay can deliver.");
  }

  /**
   * Finds the transaction whose commit left this mark. Its txid is at most {@link
   * Policy#MAX_PENDING_LIMIT} below the mark's highest txid.
   */
  private OptionalLong txidOf(Mark mark) {
    return LongStream.rangeClosed(
            Math.max(1, mark.highestTxid() - Policy.MAX_PENDING_LIMIT), mark.highestTxid())
        .filter(
            txid ->
                log.find(txid)
                    .map(Transaction::prepared)
                    .filter(
                        prepared ->
                            prepared.outputs().stream()
                                .anyMatch(share -> share.mark().equals(mark)))
                    .isPresent())
        .findFirst();
  }

  private static String formatRange(long first, long last) {
    return first == last ? "transaction " + first : "transactions " + first + " to " + last;
  }
}
