package dev.txn.engine.repair;

import static java.util.stream.Collectors.joining;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.delivery.Destination;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.Intent;
import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.statedir.StagingFolder;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Plans {@code txn skip}: finds the oldest unfinished work, and which outputs have already
 * committed it. That work is the next step of an intent if there is one, and otherwise a
 * transaction.
 *
 * @param inDoubt the outputs for which it is unknown whether they have the work
 */
public record SkipPlan(
    long txid,
    @Nullable Intent intent,
    List<String> have,
    List<String> lack,
    List<String> inDoubt) {
  /**
   * Queries the outputs, and changes nothing in the log. Throws unless {@code txid} is the txid of
   * the oldest unfinished work.
   */
  public static SkipPlan examine(TransactionLog log, long txid, List<Destination> destinations) {
    Optional<Intent.Step> step = log.stepsLeft().findFirst();
    long oldest = step.map(Intent.Step::txid).orElse(log.totals().oldestUnfinished());
    if (txid != oldest) {
      throw new TxnException(
          ErrorCode.WRONG_TRANSACTION,
          "transaction "
              + txid
              + (txid < oldest && step.isEmpty()
                  ? " is " + log.get(txid).status() + " already"
                  : " has to wait for " + oldest),
          oldest > log.totals().lastTxid()
              ? "nothing is unfinished"
              : "only the oldest unfinished one can be skipped: txn skip --txid " + oldest);
    } else if (step.isPresent()) {
      return new SkipPlan(
          txid,
          log.intent().orElseThrow(),
          List.of(),
          List.of(),
          log.stepsLeft().map(Intent.Step::output).distinct().toList());
    }
    SkipPlan result =
        new SkipPlan(txid, null, new ArrayList<>(), new ArrayList<>(), new ArrayList<>());
    Transaction transaction = log.get(txid);
    if (transaction.prepared() == null) {
      log.outputs().forEach(output -> result.lack.add(output.name()));
    }
    transaction
        .outputShares()
        .forEach(share -> result.listFor(share, destinations).add(share.name()));
    return result;
  }

  /** Returns the consequence that the user must confirm. */
  public String consequence() {
    String outputs = Stream.concat(lack.stream(), inDoubt.stream()).collect(joining(", "));
    return intent == null
        ? "Skipping gives up transaction " + txid + ": no run will deliver it to " + outputs + "."
        : "Skipping gives up the rest of a "
            + intent.command()
            + ", which leaves "
            + outputs
            + " half changed until you "
            + intent.command()
            + " again.";
  }

  /** Records the skip in the log. The next transaction is planned from {@code metadata}. */
  public void store(TransactionLog log, StagingFolder staging, JsonNode metadata, Instant now)
      throws IOException {
    if (intent != null) {
      endIntent(log, staging);
      return;
    }
    Transaction transaction = log.get(txid);
    if (transaction.prepared() != null) {
      staging.keepInputOf(transaction);
      log.recordPartialCommit(txid, Set.copyOf(have));
    }
    // Every output counts as doubtful, since a commit that is still in flight may reach an output
    // that lacks the transaction now.
    log.skip(
        txid,
        metadata,
        now,
        "skipped on request"
            + (transaction.error() == null ? "" : ", after: " + transaction.error()),
        log.outputs().stream().map(OutputState::name).collect(Collectors.toSet()));
  }

  static void endIntent(TransactionLog log, StagingFolder staging) throws IOException {
    for (long amended : log.intent().orElseThrow().newInput()) {
      staging.replaceKeptInput(log.get(amended));
    }
    log.repairLog().endIntent();
  }

  private List<String> listFor(OutputShare share, List<Destination> destinations) {
    Destination asked =
        destinations.stream()
            .filter(each -> each.name().equals(share.name()))
            .findFirst()
            .orElse(null);
    try {
      if (share.delivered()) {
        return have;
      } else if (asked == null || !asked.isExactlyOnce()) {
        return inDoubt;
      }
      return share.mark().equals(asked.currentMark()) ? have : lack;
    } catch (TxnException e) {
      return inDoubt;
    }
  }
}
