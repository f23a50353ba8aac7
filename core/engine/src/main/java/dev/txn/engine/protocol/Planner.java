package dev.txn.engine.protocol;

import static dev.txn.engine.support.Invariants.verify;
import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.source.Coordinator;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.support.Failures;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Asks the coordinator what comes next, and stores the answer. */
public final class Planner implements AutoCloseable {
  private final Opener<Coordinator<JsonNode>> opener;
  private final TransactionLog log;
  private final Conditions conditions;
  private @Nullable Coordinator<JsonNode> coordinator;

  public Planner(Opener<Coordinator<JsonNode>> opener, TransactionLog log, Conditions conditions) {
    this.opener = opener;
    this.log = log;
    this.conditions = conditions;
  }

  void refresh() {
    verify(log.progress().unfinished() == 0, "the source is looked at while work is unfinished");
    ask(
        () -> {
          if (coordinator == null) {
            coordinator = opener.open();
          }
          coordinator.refresh();
          return true;
        });
    log.saveStore();
  }

  boolean isReady() {
    JsonNode previous = previous();
    return ask(() -> requireNonNull(coordinator).isReady(previous));
  }

  /** Plans the transaction that {@link #isReady} has promised. */
  Transaction plan(boolean revocable) {
    JsonNode previous = previous();
    JsonNode metadata =
        ask(
            () ->
                requireNonNull(coordinator)
                    .initializeTransaction(log.progress().lastTxid() + 1, previous));
    return log.plan(conditions.ticker().now(), metadata, revocable);
  }

  @Override
  public void close() {
    if (coordinator != null) {
      Failures.closeOrWarn(coordinator, "the coordinator", conditions::warn);
      coordinator = null;
    }
  }

  private @Nullable JsonNode previous() {
    long last = log.progress().lastTxid();
    return last == 0 ? null : log.get(last).metadata();
  }

  private <T> T ask(Callable<T> question) {
    try {
      return question.call();
    } catch (Exception e) {
      // What it remembers may now be ahead of the store, so the next pass gets a new one.
      log.store().abandon();
      close();
      throw Failures.at("coordinator", Failures.classify(e, Fault.PASSING));
    }
  }
}
