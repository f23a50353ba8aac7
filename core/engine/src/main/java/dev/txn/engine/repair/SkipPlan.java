package dev.txn.engine.repair;

import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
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
 * The oldest unfinished work, and the outputs by whether they have it. That is an intent's next
 * step if there is one, and otherwise a transaction.
 *
 * @param inDoubt those that could not be asked
 */
public record SkipPlan(
    long txid,
    @Nullable Intent intent,
    List<String> have,
    List<String> lack,
    List<String> inDoubt) {
  /**
   * Asks the outputs, and changes nothing. It throws unless {@code txid} is where that work stands.
   */
  public static SkipPlan examine(TransactionLog log, long txid, List<Destination> destinations) {
    Optional<Intent.Step> step = log.stepsLeft().findFirst();
    long oldest = step.map(Intent.Step::txid).orElse(log.progress().oldestUnfinished());
    if (txid != oldest) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "transaction "
              + txid
              + (txid < oldest && step.isEmpty()
                  ? " is " + log.get(txid).status() + " already"
                  : " has to wait for " + oldest),
          oldest > log.progress().lastTxid()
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
    transaction.shares().forEach(share -> result.listFor(share, destinations).add(share.name()));
    return result;
  }

  /** What the user has to agree to. */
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

  /** Gives the work up. The next transaction is planned from {@code metadata}. */
  public void store(TransactionLog log, StagingFolder staging, JsonNode metadata, Instant now)
      throws IOException {
    if (intent != null) {
      endIntent(log, staging);
      return;
    }
    Transaction transaction = log.get(txid);
    if (transaction.prepared() != null) {
      staging.keepInputOf(transaction);
      log.commitInPart(txid, Set.copyOf(have));
    }
    // Even an output that lacks it now may be reached by a commit that is still in flight.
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
    log.repairs().endIntent();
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
