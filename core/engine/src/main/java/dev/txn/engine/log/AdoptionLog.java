package dev.txn.engine.log;

import static dev.txn.engine.support.Invariants.verify;

import dev.txn.engine.model.OutputShare;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.Prepared;
import dev.txn.engine.model.RefusedRows;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.pipeline.Definition;
import dev.txn.engine.pipeline.Template;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.function.UnaryOperator;

/** Makes the change of {@code txn adopt} to the log, in one atomic, synced write. */
public record AdoptionLog(TransactionLog log) {
  /**
   * The outputs after {@code txn adopt}.
   *
   * @param names maps the stored name of each output that continues to its current name. The
   *     prepared transaction is not delivered to any other output
   * @param lackingFrom for each keyed output, by its stored name, the first transaction that the
   *     output no longer has
   * @param highestTxid no txid up to this one is issued again
   */
  public record Adopted(
      List<OutputState> outputs,
      Map<String, String> names,
      Map<String, Long> lackingFrom,
      long highestTxid) {}

  public void adopt(Adopted adopted) {
    verify(log.intent().isEmpty(), "outputs are adopted while a repair is unfinished");
    LogBatch batch = new LogBatch(log).replaceOutputs(adopted.outputs());
    Map<String, String> names = adopted.names();
    log.tables().adopt(batch, names, adopted.lackingFrom().keySet());
    Map<String, String> renamed = new HashMap<>(names);
    renamed.entrySet().removeIf(name -> name.getKey().equals(name.getValue()));
    renamed.forEach(
        (old, name) -> {
          batch.move(LogKeys.extraKept(old), LogKeys.extraKept(name));
          batch.move(LogKeys.EXTRA_REMOVED + old, LogKeys.EXTRA_REMOVED + name);
          batch.move(LogKeys.FORGOTTEN_INPUT + old, LogKeys.FORGOTTEN_INPUT + name);
        });
    log.leftOutputs().rename(batch, renamed);
    Map<String, String> keys = new HashMap<>();
    UnaryOperator<String> renamedDefinition =
        key -> keys.computeIfAbsent(key, old -> storeRenamed(batch, old, renamed));
    boolean touchesPast = !adopted.lackingFrom().isEmpty() || !renamed.isEmpty();
    log.transactionsFrom(touchesPast ? 1 : log.totals().oldestUnfinished())
        .filter(each -> each.prepared() != null)
        .map(each -> renameRefusals(batch, each, renamed))
        .map(each -> each.withOutputs(sharesAfter(adopted, each)))
        .forEach(each -> batch.put(withDefinitions(each, renamedDefinition)));
    if (adopted.highestTxid() > log.totals().lastTxid()) {
      verify(log.totals().unfinished() == 0, "a gap is left above unfinished work");
      batch
          .put(LogKeys.gap(adopted.highestTxid()), log.totals().lastTxid())
          .totals(log.totals().afterGapUpTo(adopted.highestTxid()));
    }
    if (adopted.highestTxid() > 0
        || adopted.lackingFrom().keySet().stream().anyMatch(names::containsKey)) {
      batch.put(LogKeys.ADOPTED_UP_TO, log.totals().lastTxid());
    }
    batch.put(LogKeys.REVISION, UUID.randomUUID().toString()).write();
  }

  /** A repair finds an output's earlier SQL by the output's name. Returns the new key. */
  private String storeRenamed(LogBatch batch, String key, Map<String, String> renamed) {
    if (renamed.isEmpty()) {
      return key;
    }
    Map<String, String> declared = new TreeMap<>();
    renamed.forEach(
        (old, name) -> declared.put(Template.declaredName(old), Template.declaredName(name)));
    Definition definition = log.definition(key).withOutputsRenamed(declared);
    batch.put(LogKeys.definition(definition.key()), definition);
    return definition.key();
  }

  private static Transaction withDefinitions(Transaction transaction, UnaryOperator<String> keys) {
    Prepared old = transaction.requirePrepared();
    return transaction.withDecision(
        new Prepared(
            old.input(),
            keys.apply(old.definition()),
            old.columns(),
            old.folder(),
            old.outputs().stream()
                .map(
                    share ->
                        share.madeBy(
                            Optional.ofNullable(share.definition()).map(keys).orElse(null)))
                .toList()));
  }

  private static Transaction renameRefusals(
      LogBatch batch, Transaction transaction, Map<String, String> renamed) {
    long txid = transaction.txid();
    Map<String, RefusedRows> refused = new TreeMap<>();
    for (Map.Entry<String, RefusedRows> each : transaction.refused().entrySet()) {
      String old = each.getKey();
      // An output that was forgotten may have left refusals under the new name.
      String name =
          Optional.ofNullable(renamed.get(old))
              .filter(wanted -> !transaction.refused().containsKey(wanted))
              .orElse(old);
      refused.put(name, each.getValue());
      for (long row = 0; !name.equals(old) && row < each.getValue().rows(); row++) {
        batch.move(LogKeys.refusal(txid, old, row), LogKeys.refusal(txid, name, row));
      }
    }
    return transaction.withRefused(refused);
  }

  private static List<OutputShare> sharesAfter(Adopted adopted, Transaction transaction) {
    Map<String, String> names = adopted.names();
    boolean isOwed = transaction.status() == Status.PREPARED;
    return transaction.outputShares().stream()
        .filter(
            share ->
                names.containsKey(share.name()) || !(isOwed || names.containsValue(share.name())))
        .filter(
            share ->
                (isOwed && !share.delivered())
                    || transaction.txid()
                        < adopted.lackingFrom().getOrDefault(share.name(), Long.MAX_VALUE))
        .map(share -> share.withName(names.getOrDefault(share.name(), share.name())))
        .toList();
  }
}
