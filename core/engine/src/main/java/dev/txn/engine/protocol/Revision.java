package dev.txn.engine.protocol;

import dev.txn.api.output.Mark;
import dev.txn.engine.log.Intent;
import dev.txn.engine.log.Reading;
import dev.txn.engine.log.StagedOutput;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Processor;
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
public final class Revision {
  private final TransactionLog log;
  private final Map<String, OutputRevision> outputs = new LinkedHashMap<>();
  private final SortedMap<Long, Reading> amended = new TreeMap<>();
  private final String definition;

  /** {@code definition} is the key of today's. */
  public Revision(
      TransactionLog log,
      List<OutputChanges.Declared> looked,
      Processor processor,
      Retries retries,
      String definition) {
    this.log = log;
    this.definition = definition;
    looked.forEach(
        output ->
            outputs.put(
                output.destination().name(), new OutputRevision(log, output, processor, retries)));
  }

  /** Compares the rows for each of the {@code wanted} outputs with what it has. */
  public List<OutputStanding> add(
      Transaction transaction, Outcome.Staged staged, Predicate<StagedOutput> wanted)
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
    List<OutputStanding> standings = new ArrayList<>();
    for (StagedOutput today : staged.outputs()) {
      OutputRevision output = outputs.get(today.name());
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

  /** Stores the intent, for the {@link Repairer}. */
  public void decide(List<Intent.Step> steps) throws IOException {
    if (!steps.isEmpty() || !amended.isEmpty()) {
      log.repairs().replay(amended, steps);
    }
  }
}
