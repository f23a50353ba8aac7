package dev.txn.engine.operation;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.source.Cursor;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.OutputState;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.log.WriterLock;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.protocol.Destination;
import dev.txn.engine.support.Json;
import dev.txn.engine.support.Ticker;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * {@code txn skip}: gives up the oldest unfinished transaction. It needs neither working SQL nor
 * reachable outputs.
 */
public final class Skip {
  private Skip() {}

  /** The outputs by whether they have the transaction. Those {@code inDoubt} could not be asked. */
  public record Result(
      String pipeline, long txid, List<String> have, List<String> lack, List<String> inDoubt) {}

  /** Skips. {@code cursor} is where to go on, if only the emitter could have told. */
  public static Result execute(
      Pipeline pipeline, Host host, long txid, @Nullable String cursor, Confirmation confirmation) {
    return host.masking(
        pipeline,
        () -> {
          StateFolder state = Target.existing(pipeline.state());
          try (WriterLock lock = state.lock();
              TransactionLog log = state.open(lock);
              Outputs outputs = new Outputs(pipeline, host)) {
            WriteAccess.requireOwner(pipeline, log.identity());
            Transaction transaction = oldestUnfinished(log, txid);
            JsonNode metadata = finalMetadata(pipeline, transaction, cursor);
            Result result = whoHasIt(pipeline.name(), log, transaction, outputs);
            confirmation.require(
                List.of(
                    "Skipping gives up transaction "
                        + txid
                        + ": no run will deliver it to "
                        + String.join(
                            ", ",
                            Stream.concat(result.lack().stream(), result.inDoubt().stream())
                                .toList())
                        + "."));
            if (transaction.prepared() != null) {
              state.staging().keepInputOf(transaction);
              log.commitInPart(txid, Set.copyOf(result.have()));
            }
            // Even an output that lacks it now may be reached by a commit that is still in flight.
            log.skip(
                txid,
                metadata,
                Ticker.SYSTEM.now(),
                "skipped on request"
                    + (transaction.error() == null ? "" : ", after: " + transaction.error()),
                log.outputs().stream().map(OutputState::name).collect(Collectors.toSet()));
            if (log.progress().unfinished() == 0) {
              log.clearFailure();
            }
            state.staging().sweep(log);
            return result;
          }
        });
  }

  private static Transaction oldestUnfinished(TransactionLog log, long txid) {
    Transaction transaction = Inspect.existing(log, txid);
    long oldest = log.progress().oldestUnfinished();
    if (txid != oldest) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "transaction "
              + txid
              + (txid < oldest
                  ? " is " + transaction.status() + " already"
                  : " has to wait for " + oldest),
          log.progress().unfinished() == 0
              ? "nothing is unfinished"
              : "only the oldest unfinished one can be skipped: txn skip --txid " + oldest);
    }
    return transaction;
  }

  private static JsonNode finalMetadata(
      Pipeline pipeline, Transaction transaction, @Nullable String cursor) {
    boolean endIsUnknown =
        transaction.prepared() == null
            && pipeline.source().coordinator().factory().metadata() == Cursor.class;
    if (cursor == null && endIsUnknown) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "nobody knows where transaction " + transaction.txid() + " ends, since it was never read",
          "say where to go on: txn skip --txid " + transaction.txid() + " --cursor NEXT");
    } else if (cursor != null && !endIsUnknown) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "the end of transaction " + transaction.txid() + " is known",
          "leave --cursor out");
    }
    return cursor == null
        ? transaction.metadata()
        : Json.tree(new Cursor(Json.read(transaction.metadata(), Cursor.class).from(), cursor));
  }

  private static Result whoHasIt(
      String pipeline, TransactionLog log, Transaction transaction, Outputs outputs) {
    List<String> have = new ArrayList<>();
    List<String> lack = new ArrayList<>();
    List<String> inDoubt = new ArrayList<>();
    Prepared prepared = transaction.prepared();
    if (prepared == null) {
      log.outputs().forEach(output -> lack.add(output.name()));
    }
    for (OutputRecord share : prepared == null ? List.<OutputRecord>of() : prepared.outputs()) {
      Optional<Destination> asked =
          outputs.destinations().stream()
              .filter(each -> each.name().equals(share.name()) && each.holdsMark())
              .findFirst();
      try {
        (share.delivered()
                ? have
                : asked.isEmpty()
                    ? inDoubt
                    : share.mark().equals(asked.get().currentMark()) ? have : lack)
            .add(share.name());
      } catch (TxnException e) {
        inDoubt.add(share.name());
      }
    }
    return new Result(pipeline, transaction.txid(), have, lack, inDoubt);
  }
}
