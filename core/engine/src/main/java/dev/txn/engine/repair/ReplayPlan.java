package dev.txn.engine.repair;

import dev.txn.api.output.Mark;
import dev.txn.engine.delivery.OutputReconciler;
import dev.txn.engine.log.AttemptFindings;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.process.AttemptOutcome;
import dev.txn.engine.process.Processor;
import dev.txn.engine.runtime.Retrier;
import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * A replay before it is decided: transactions that are staged anew, oldest first, and held against
 * the outputs.
 */
public final class ReplayPlan {
  private final TransactionLog log;
  private final Map<String, OutputReplayPlan> outputs = new LinkedHashMap<>();
  private final SortedMap<Long, AttemptFindings> amended = new TreeMap<>();
  private final String definition;

  /** {@code definition} is the key of today's. */
  public ReplayPlan(
      TransactionLog log,
      List<OutputReconciler.Declared> looked,
      Processor processor,
      Retrier retries,
      String definition) {
    this.log = log;
    this.definition = definition;
    looked.forEach(
        output ->
            outputs.put(
                output.destination().name(),
                new OutputReplayPlan(log, output, processor, retries)));
  }

  /** Compares the rows for each of the {@code wanted} outputs with what it has. */
  public List<OutputComparison> add(
      Transaction transaction, AttemptOutcome.Staged staged, Predicate<StagedOutput> wanted)
      throws IOException {
    if (transaction.prepared() == null || !staged.account(log, transaction).isAsStored()) {
      amended.put(
          transaction.txid(),
          staged.reading(
              definition,
              transaction.shares().stream().map(share -> share.beside(staged.outputs())).toList()));
    } else if (!transaction.isLive() && staged.input().dedupe() != null) {
      // Its keys did not count while no output had it, so later transactions may have taken them.
      // It claims them again.
      amended.put(transaction.txid(), staged.reading(definition, transaction.shares()));
    }
    List<OutputComparison> standings = new ArrayList<>();
    for (StagedOutput today : staged.outputs()) {
      OutputReplayPlan output = outputs.get(today.name());
      if (output != null && wanted.test(today)) {
        standings.add(output.compare(transaction, today, staged.order().folder()));
      }
    }
    return standings;
  }

  /**
   * Has the outputs give back what they still hold of a retracted transaction, after a rewind that
   * was given up.
   */
  public void addRetracted(Transaction retracted) {
    outputs.values().forEach(output -> output.addRetracted(retracted));
  }

  /** The steps that would put every output right. It throws if one of them cannot be. */
  public List<Intent.Step> steps(boolean append, Supplier<Mark> marks) {
    return outputs.values().stream()
        .flatMap(output -> output.steps(append, marks).stream())
        .toList();
  }

  public List<String> consequences() {
    return outputs.values().stream().flatMap(output -> output.consequences().stream()).toList();
  }

  /** Stores the intent, for the {@link IntentExecutor}. */
  public void decide(List<Intent.Step> steps) throws IOException {
    if (!steps.isEmpty() || !amended.isEmpty()) {
      log.repairs().replay(amended, steps);
    }
  }
}
