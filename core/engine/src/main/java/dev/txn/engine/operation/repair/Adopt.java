package dev.txn.engine.operation.repair;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Deliverer;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.Confirmation;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.operation.session.WriteSession;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.repair.AdoptPlan;
import dev.txn.engine.repair.ExtraRows;
import dev.txn.engine.repair.IntentExecutor;
import dev.txn.engine.runtime.Retrier;
import dev.txn.engine.statedir.StagingFolder;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.statedir.WriterLock;
import dev.txn.engine.support.Txids;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Runs {@code txn adopt}, which accepts the outputs as they now are, after telling the user what
 * may be missing or repeated.
 */
public final class Adopt {
  private static final int MOST_LISTED = 20;

  private final Pipeline pipeline;
  private final Retrier retries;
  private final StateFolder state;
  private final OpenOutputs outputs;
  private final Extra extra;

  /** What to do with {@link ExtraRows}. */
  public enum Extra {
    LIST,
    REMOVE,
    KEEP
  }

  /**
   * The outcome of the adoption.
   *
   * @param consequences empty if the state and the outputs already agreed
   * @param extra the rows that the log does not know, one line for each transaction of an output
   */
  public record Result(
      String pipeline, List<String> consequences, long nextTxid, List<String> extra) {}

  private record Plan(
      AdoptPlan adoption,
      List<ExtraRows> extraRows,
      List<String> listed,
      List<String> consequences) {}

  private Adopt(Pipeline pipeline, CommandContext host, OpenOutputs outputs, Extra extra) {
    this.pipeline = pipeline;
    this.retries = host.retriesFor(pipeline);
    this.state = new StateFolder(pipeline.state());
    this.outputs = outputs;
    this.extra = extra;
  }

  public static Result execute(
      Pipeline pipeline, CommandContext host, Extra extra, Confirmation confirmation) {
    return host.masking(
        pipeline,
        () -> {
          try (OpenOutputs outputs = new OpenOutputs(pipeline, host)) {
            Adopt adopt = new Adopt(pipeline, host, outputs, extra);
            return adopt.state.exists()
                ? adopt.intoState(host, confirmation)
                : adopt.intoNewState(host, confirmation);
          }
        });
  }

  private Result intoState(CommandContext host, Confirmation confirmation) throws IOException {
    try (WriterLock lock = host.awaitLock(state::lock);
        TransactionLog log = state.open(lock)) {
      WriteSession.requireOwner(pipeline, log.identity());
      Plan plan = plan(log);
      if (!plan.consequences().isEmpty()) {
        confirmation.require(
            Stream.concat(plan.listed().stream(), plan.consequences().stream()).toList());
        carryOut(plan, log);
      }
      return resultOf(plan, log);
    }
  }

  /**
   * Adopts the outputs into a new state. The folder is created only once the user has agreed, so
   * that a refusal leaves nothing behind.
   */
  private Result intoNewState(CommandContext host, Confirmation confirmation) throws IOException {
    TransactionLog empty = TransactionLog.scratch(WriteSession.newIdentity(pipeline));
    Plan plan = plan(empty);
    if (plan.consequences().isEmpty()) {
      return resultOf(plan, empty);
    }
    confirmation.require(
        Stream.concat(plan.listed().stream(), plan.consequences().stream()).toList());
    try (WriterLock lock = host.awaitLock(state::lock)) {
      if (state.exists()) {
        throw new TxnException(
            Fault.LOCKED,
            "another txn has created the state meanwhile",
            "nothing was changed; try again");
      }
      try (TransactionLog log = state.create(lock, empty.identity())) {
        carryOut(plan, log);
        return resultOf(plan, log);
      }
    }
  }

  private Plan plan(TransactionLog log) {
    AdoptPlan adoption = new AdoptPlan(log, outputs.declared(), retries);
    List<ExtraRows> extraRows =
        outputs.destinations().stream()
            .map(destination -> retries.get(() -> ExtraRows.in(destination, log)))
            .filter(
                found -> !(extra == Extra.REMOVE ? found.txids() : found.unaccepted()).isEmpty())
            .toList();
    List<String> consequences = new ArrayList<>(adoption.consequences());
    for (ExtraRows found : extraRows) {
      String rows =
          "The rows of "
              + Txids.describe(found.txids())
              + " in output \""
              + found.destination().name()
              + "\"";
      if (extra == Extra.REMOVE) {
        found.requireRemovable(log, adoption);
        consequences.add(
            rows + " will be removed. They come back only if the source still has their input.");
      } else if (extra == Extra.KEEP) {
        consequences.add(rows + " stay, and txn verify no longer counts them as a difference.");
      }
    }
    return new Plan(adoption, extraRows, list(extraRows), consequences);
  }

  private List<String> list(List<ExtraRows> extraRows) {
    StagingFolder scratch = StagingFolder.temporary();
    try {
      List<String> lines = new ArrayList<>();
      for (ExtraRows found : extraRows) {
        String subject = "Output \"" + found.destination().name() + "\" has extra rows of ";
        List<Long> txids = List.copyOf(found.txids());
        txids.stream()
            .limit(MOST_LISTED)
            .forEach(
                txid ->
                    lines.add(
                        subject
                            + "transaction "
                            + txid
                            + found.filesOf(txid, scratch.root().resolve("held-" + lines.size()))));
        if (txids.size() > MOST_LISTED) {
          lines.add(subject + Txids.describe(txids.subList(MOST_LISTED, txids.size())));
        }
      }
      return lines.stream().map(line -> pipeline.secrets().mask(line) + ".").toList();
    } finally {
      scratch.discard(scratch.root(), retries.conditions()::warn);
    }
  }

  private void carryOut(Plan plan, TransactionLog log) throws IOException {
    if (!plan.adoption().consequences().isEmpty()) {
      plan.adoption().storeIn(log, state.staging());
      state.lastRefusal().clear();
    }
    IntentExecutor repairer =
        new IntentExecutor(
            log,
            state.staging(),
            new Deliverer(log, state.staging(), outputs.destinations(), retries),
            retries);
    for (ExtraRows found : plan.extraRows()) {
      if (extra == Extra.REMOVE) {
        found.remove(repairer);
      } else if (extra == Extra.KEEP) {
        log.repairs().keepExtra(found.destination().name(), found.txids().last());
      }
    }
  }

  private Result resultOf(Plan plan, TransactionLog log) {
    return new Result(
        pipeline.name(),
        plan.consequences().stream().map(pipeline.secrets()::mask).toList(),
        log.progress().lastTxid() + 1,
        plan.listed());
  }
}
