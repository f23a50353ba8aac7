package dev.txn.engine.operation.proof;

import static java.util.Objects.requireNonNull;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.api.output.RowFile;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.operation.session.DryRun;
import dev.txn.engine.operation.session.MarkCheck;
import dev.txn.engine.operation.session.OpenOutputs;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.runtime.RunContext;
import dev.txn.engine.sql.compare.HeldRows;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.StoppedException;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Reads the rows of keyed outputs without the lock, together with the log from before and after
 * that. Each output then shows all the transactions that {@code before} has committed, and perhaps
 * some that {@code after} has prepared since.
 *
 * @param rows by the output's name. An output that cannot give its rows is absent
 * @param inState the names of the {@code state} outputs
 */
record HeldOutputs(
    TransactionLog before,
    TransactionLog after,
    ProofScope scope,
    Map<String, HeldRows> rows,
    Set<String> inState)
    implements AutoCloseable {
  private static final int MAX_TRIES = 3;

  /** Starts again if a replay or a rewind has changed the outputs meanwhile. */
  static HeldOutputs read(
      Pipeline pipeline, CommandContext context, List<String> asked, Path scratch)
      throws IOException {
    StateFolder state = CommandTarget.requireState(pipeline.state());
    for (int i = 0; i < MAX_TRIES; i++) {
      try (OpenOutputs outputs = new OpenOutputs(pipeline, context)) {
        MarkCheck.requireMatchingMarks(pipeline, context, outputs);
        TransactionLog before = openBetweenCommits(pipeline, context, state);
        HeldOutputs held;
        try {
          outputs
              .withStreamsOf(before)
              .destinations()
              .forEach(each -> each.attachState(before, state.staging(), false));
          held =
              read(
                  before,
                  ProofScope.choose(pipeline, before, asked, ProofScope.Purpose.COMPARE),
                  outputs,
                  context.runContextFor(pipeline),
                  state,
                  scratch);
        } catch (IOException | RuntimeException e) {
          before.close();
          throw e;
        }
        if (!held.wasRepaired()) {
          return held;
        }
        held.close();
      }
    }
    throw new TxnException(
        ErrorCode.LOCKED,
        "replays or rewinds keep changing the outputs",
        "try again when they have ended");
  }

  @Override
  public void close() {
    after.close();
    before.close();
  }

  private static HeldOutputs read(
      TransactionLog before,
      ProofScope scope,
      OpenOutputs outputs,
      RunContext context,
      StateFolder state,
      Path scratch)
      throws IOException {
    Map<String, HeldRows> rows = new HashMap<>();
    Set<String> inState = new HashSet<>();
    Set<String> wanted = scope.outputNames();
    for (Destination output :
        outputs.destinations().stream().filter(each -> wanted.contains(each.name())).toList()) {
      if (context.isStopping()) {
        throw new StoppedException();
      }
      Path folder = scratch.resolve("held-" + rows.size());
      Optional<List<RowFile>> files = context.retrier().get(() -> output.readAll(folder));
      if (files.isPresent()) {
        rows.put(output.name(), HeldRows.of(files.get()));
      }
      if (output.isStateOutput()) {
        inState.add(output.name());
      }
    }
    return new HeldOutputs(before, state.openForReading(), scope, rows, inState);
  }

  /**
   * Opens the log at a moment when the source's position says what the outputs hold. One planned
   * transaction does no harm, since the comparison reads its rows as new ones.
   */
  private static TransactionLog openBetweenCommits(
      Pipeline pipeline, CommandContext context, StateFolder state) {
    RunContext runContext = context.runContextFor(pipeline);
    Duration giveUpAt = runContext.ticker().elapsed().plus(pipeline.policy().timeout());
    while (true) {
      // A writer may start or end while the log is opened.
      boolean hadWriter = state.hasWriter();
      TransactionLog log = requireNonNull(DryRun.openLogIfAny(pipeline));
      if (log.intent().isEmpty()
          && log.awaitingCommit().isEmpty()
          && log.totals().unfinished() <= 1) {
        return log;
      }
      String work =
          log.intent()
              .map(intent -> "a " + intent.command())
              .orElse("transaction " + log.totals().oldestUnfinished());
      log.close();
      if (!hadWriter && !state.hasWriter()) {
        throw new TxnException(
            ErrorCode.WRONG_USAGE,
            work + " is unfinished, so the outputs cannot be compared with the source",
            "finish it with txn run");
      } else if (runContext.ticker().elapsed().compareTo(giveUpAt) >= 0) {
        throw new TxnException(
            ErrorCode.LOCKED,
            "another txn is still at work on " + work,
            "try again when it has ended");
      } else if (!runContext.pause(RunContext.POLL_INTERVAL)) {
        throw new StoppedException();
      }
    }
  }

  private boolean wasRepaired() {
    return after.intent().isPresent()
        || (!after.outputs().equals(before.outputs())
            && before
                .transactionsFrom(1)
                .takeWhile(each -> each.txid() < before.totals().oldestUnfinished())
                .anyMatch(each -> !after.find(each.txid()).equals(Optional.of(each))));
  }
}
