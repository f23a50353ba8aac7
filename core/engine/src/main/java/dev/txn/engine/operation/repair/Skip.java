package dev.txn.engine.operation.repair;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.source.Cursor;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.MissedWork;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.StreamInput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.operation.session.ReplayScope;
import dev.txn.engine.operation.session.StateOwner;
import dev.txn.engine.operation.session.TransactionSelector;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.plugin.Parts;
import dev.txn.engine.repair.SkipPlan;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.statedir.WriterLock;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.support.json.Json;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Runs {@code txn skip}, which gives up the oldest unfinished transaction or repair. It needs
 * neither working SQL nor reachable outputs.
 */
public final class Skip {
  private Skip() {}

  /**
   * The outcome of a skip, with the outputs grouped by whether they have the transaction.
   *
   * @param repair the command whose remaining steps were given up; null if a transaction was
   *     skipped
   * @param inDoubt the outputs that could not be asked
   * @param comesAgain whether the next transaction reads the same rows
   */
  public record Result(
      String pipeline,
      long txid,
      @Nullable String repair,
      List<String> have,
      List<String> lack,
      List<String> inDoubt,
      boolean comesAgain) {}

  /**
   * Skips the transaction. {@code cursor} says where to continue, if only reading the input would
   * have revealed that.
   */
  public static Result execute(
      Pipeline pipeline,
      CommandContext context,
      long txid,
      @Nullable String cursor,
      Confirmation confirmation) {
    return context.callMaskingSecrets(
        pipeline,
        () -> {
          StateFolder state = CommandTarget.requireState(pipeline.state());
          try (WriterLock lock = context.awaitLock(state::lock);
              TransactionLog log = state.open(lock);
              OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
            StateOwner.require(pipeline, log.identity());
            Transaction transaction = TransactionSelector.requireTransaction(log, txid);
            SkipPlan work = SkipPlan.examine(log, txid, outputs.withStreamsOf(log).destinations());
            JsonNode metadata =
                work.intent() == null
                    ? finalMetadata(pipeline, transaction, cursor)
                    : transaction.metadata();
            boolean comesAgain =
                work.intent() == null
                    && transaction.prepared() == null
                    && pipeline.source().emitter().storesPosition();
            confirmation.require(
                List.of(comesAgain ? describeRepeat(txid) : describeLoss(work, transaction)));
            if (work.intent() == null && !comesAgain) {
              noteMissedChanges(pipeline, context, log, transaction, work);
            }
            work.store(log, state.staging(), metadata, Ticker.SYSTEM.now());
            if (log.totals().unfinished() == 0) {
              log.clearFailure();
            }
            state.staging().sweep(log);
            return new Result(
                pipeline.name(),
                txid,
                work.intent() == null ? null : work.intent().command(),
                work.have(),
                work.lack(),
                work.inDoubt(),
                comesAgain);
          }
        });
  }

  private static String describeRepeat(long txid) {
    return "Skipping transaction "
        + txid
        + " does not pass over its rows: the next transaction reads them again. To get past them, "
        + ReplayScope.CORRECT_THE_CAUSE
        + ".";
  }

  private static String describeLoss(SkipPlan work, Transaction transaction) {
    boolean endsBatch =
        transaction.prepared() == null && Parts.isOneOfSeveral(transaction.metadata());
    return work.consequence()
        + (endsBatch
            ? " It is one part of a batch, and all the later parts are given up too."
            : "");
  }

  /**
   * A keyed copy of a database stays wrong without the transaction, unless the next one has all the
   * rows anyway.
   */
  private static void noteMissedChanges(
      Pipeline pipeline,
      CommandContext context,
      TransactionLog log,
      Transaction skipped,
      SkipPlan work) {
    if (!pipeline.source().emitter().canResync(pipeline.source().coordinator())) {
      return;
    }
    for (String output : keyedOutputsChangedBy(skipped, log)) {
      if (!work.have().contains(output)) {
        MissedWork missed =
            MissedWork.unreported(
                output,
                skipped.txid(),
                Ticker.SYSTEM.now(),
                "output \""
                    + output
                    + "\" differs from the source without transaction "
                    + skipped.txid(),
                "txn resync makes it equal again");
        log.missedWork().add(missed.asReported());
        context.listener().warning(missed.warning().message(), missed.warning().hint());
      }
    }
  }

  /** A transaction that was never prepared may have had rows for any of them. */
  private static List<String> keyedOutputsChangedBy(Transaction skipped, TransactionLog log) {
    Prepared prepared = skipped.prepared();
    if (prepared == null) {
      return log.outputs().stream()
          .filter(output -> output.keying() != null)
          .map(OutputState::name)
          .toList();
    }
    boolean isRepeatedByNext =
        prepared.input().isWhole()
            && prepared.input().streams().stream().noneMatch(StreamInput::isChanges);
    return prepared.outputs().stream()
        .filter(
            share ->
                !isRepeatedByNext
                    && share.staged().keying() != null
                    && share.staged().changesRows())
        .map(OutputShare::name)
        .toList();
  }

  private static JsonNode finalMetadata(
      Pipeline pipeline, Transaction transaction, @Nullable String cursor) {
    boolean endIsUnknown =
        transaction.prepared() == null
            && pipeline.source().coordinator().factory().metadata() == Cursor.class;
    if (cursor == null && endIsUnknown) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "txn does not know where transaction "
              + transaction.txid()
              + " ends, since no attempt at it has succeeded",
          "to give up its rows, say where to go on: txn skip --txid "
              + transaction.txid()
              + " --cursor NEXT. To keep them, "
              + ReplayScope.CORRECT_THE_CAUSE);
    } else if (cursor != null && !endIsUnknown) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "the end of transaction " + transaction.txid() + " is known",
          "leave --cursor out");
    }
    return cursor == null
        ? transaction.metadata()
        : Json.tree(
            new Cursor(
                Json.read(Parts.batchOf(transaction.metadata()), Cursor.class).from(), cursor));
  }
}
