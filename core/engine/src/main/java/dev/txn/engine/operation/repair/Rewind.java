package dev.txn.engine.operation.repair;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.PinnedInput;
import dev.txn.engine.process.input.InputDigest;
import dev.txn.engine.repair.RewindPlan;
import dev.txn.engine.support.Ticker;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * Runs {@code txn rewind}, which removes all transactions after a given txid from the outputs, and
 * moves the source's position back to that point.
 */
public final class Rewind {
  private Rewind() {}

  /**
   * How many transactions were retracted, and how many records they had.
   *
   * @param needsResync whether the source cannot give their input again, so that no run can go on
   */
  public record Result(
      String pipeline, long to, long retracted, long records, boolean needsResync) {}

  /**
   * What a rewind is to do.
   *
   * @param to the last transaction that stays
   * @param acceptChanged whether the source may lack the input of the retracted transactions
   * @param left the outputs that cannot take rows back, and keep them
   */
  public record Request(long to, boolean acceptChanged, Set<String> left) {}

  public static Result execute(
      Pipeline pipeline, CommandContext context, Request request, Confirmation confirmation) {
    request.left().forEach(pipeline::requireOutput);
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          CommandTarget.requireState(pipeline.state());
          try (WriteSession session = new WriteSession(pipeline, context)) {
            return execute(pipeline, context, session, request, confirmation);
          }
        });
  }

  /** Rewinds within a session that is open already. */
  public static Result execute(
      Pipeline pipeline,
      CommandContext context,
      WriteSession session,
      Request request,
      Confirmation confirmation) {
    long to = request.to();
    session.deliverer().checkMarks();
    session.finisher().finishIntent();
    RewindPlan plan =
        new RewindPlan(
            session.log(),
            to,
            session.declaredOutputs(),
            request.left(),
            session.runContext(),
            session.deliverer()::newMark);
    List<Transaction> read =
        plan.toRetract().stream().filter(each -> each.prepared() != null).toList();
    Result result =
        new Result(
            pipeline.name(),
            to,
            plan.toRetract().size(),
            read.stream().mapToLong(each -> each.requirePrepared().input().records()).sum(),
            pipeline.source().emitter().givesInputOnce()
                && to > 0
                && read.stream().anyMatch(each -> each.status() != Status.PREPARED));
    if (!plan.isEmpty()) {
      Set<Long> keyHolders =
          new ForgottenKeys(
                  session.log(), pipeline.transform().dedupeWindow(), session.runContext())
              .check(read, request);
      if (!request.acceptChanged()) {
        requireInputStillInSource(read, pipeline, context, session.log());
      }
      confirmation.require(List.of(describeConsequence(result, request.left())));
      session.log().dedupeKeys().pin(keyHolders);
      plan.storeIntent(Ticker.SYSTEM.now(), !request.acceptChanged());
      // The coordinator's memory is now ahead of its store.
      session.planner().close();
      session.finisher().finishIntent();
      Set<String> uncovered =
          read.stream()
              .flatMap(each -> each.outputShares().stream())
              .filter(OutputShare::hasSuperseded)
              .map(OutputShare::name)
              .collect(Collectors.toSet());
      if (!uncovered.isEmpty()) {
        warnOfUncoveredRows(session, uncovered, context);
      }
    }
    session.log().repairLog().markRepairedFrom(to + 1);
    return result;
  }

  private static String describeConsequence(Result result, Set<String> left) {
    return "Rewinding takes all after transaction "
        + result.to()
        + " out of every output: "
        + result.retracted()
        + (result.retracted() == 1 ? " transaction, with " : " transactions, with ")
        + result.records()
        + (result.needsResync()
            ? " records. The source gives its input only once, so txn resync must follow."
            : " records. The next run reads the source from there again.")
        + left.stream()
            .sorted()
            .map(
                name ->
                    " Output \"" + name + "\" keeps its rows, and does not get that input again.")
            .collect(joining());
  }

  /**
   * While a complete batch hid the rows that should be back now, their input may have been
   * corrected, or the output lost.
   */
  private static void warnOfUncoveredRows(
      WriteSession session, Set<String> outputs, CommandContext context) {
    TransactionLog log = session.log();
    Map<String, Long> replacements = log.lastReplacements();
    for (String output : new TreeSet<>(outputs)) {
      Set<Long> held =
          session
              .deliverer()
              .findDestination(output)
              .map(destination -> session.runContext().retrier().get(destination::heldTxids))
              .orElse(null);
      log.transactionsFrom(replacements.getOrDefault(output, 1L))
          .filter(
              each ->
                  held != null
                      && each.status() == Status.COMMITTED
                      && each.shareOf(output)
                          .filter(
                              share ->
                                  share.outdated()
                                      || (share.staged().rows() > 0 && !held.contains(each.txid())))
                          .isPresent())
          .findFirst()
          .ifPresent(
              each ->
                  context
                      .listener()
                      .warning(
                          "output \""
                              + output
                              + "\" lacks the rows of transaction "
                              + each.txid()
                              + ", or has them from an older version of its input",
                          "txn replay --txid " + each.txid() + ".. puts them right"));
    }
  }

  private static void requireInputStillInSource(
      List<Transaction> transactions,
      Pipeline pipeline,
      CommandContext context,
      TransactionLog log) {
    boolean isOpaque = pipeline.source().emitter().isOpaque();
    try (DryRun dryRun = new DryRun(pipeline.forDigestOnly(), context, log)) {
      for (Transaction each : transactions) {
        try {
          // Read the input as the next run will. A replay's way of reading would also find a file
          // that was moved away.
          BatchInput expected = withoutResync(each.requirePrepared().input());
          AttemptOutcome.Staged staged =
              dryRun.stage(
                  each,
                  pipeline
                      .source()
                      .columns()
                      .effectiveColumns(log.columns(each.requirePrepared().columns())),
                  pinned -> isOpaque ? pinned.withInput(expected).fromSource() : PinnedInput.NONE);
          dryRun.discard(staged);
          if (!withoutResync(staged.input()).digest().equals(expected.digest())) {
            throw new TxnException(ErrorCode.SOURCE_CHANGED, "its input has changed");
          }
        } catch (TxnException e) {
          throw e.fault() != Fault.SOURCE_CHANGED
              ? e
              : new TxnException(
                  ErrorCode.SOURCE_CHANGED,
                  "the source no longer holds transaction " + each.txid() + ": " + e.getMessage(),
                  "nothing was changed. To rewind all the same, and lose what the source lacks, add"
                      + " --accept-changed"
                      + (pipeline.keepsInput()
                          ? ". Or use the kept input: txn replay --txid "
                              + transactions.get(0).txid()
                              + ".."
                          : ""),
                  e);
        }
      }
    }
  }

  /**
   * A resync only repeats what the source holds, so the rewind loses nothing if that has changed.
   */
  private static BatchInput withoutResync(BatchInput input) {
    List<StreamInput> streams =
        input.streams().stream().filter(stream -> !stream.isResync()).toList();
    if (streams.size() == input.streams().size()) {
      return input;
    }
    List<BatchInput.Part> parts =
        streams.stream().flatMap(stream -> input.of(stream).parts().stream()).toList();
    return new BatchInput(
        InputDigest.ofParts(parts),
        input.records(),
        input.rejected(),
        parts,
        input.lookups(),
        input.dedupe(),
        streams,
        input.version(),
        input.erased());
  }
}
