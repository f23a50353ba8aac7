package dev.txn.engine.operation.chain;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.model.BatchInput;
import dev.txn.engine.model.OutputState;
import dev.txn.engine.model.StagedFile;
import dev.txn.engine.model.StagedOutput;
import dev.txn.engine.model.Status;
import dev.txn.engine.model.Transaction;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Template;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Suggestions;
import dev.txn.engine.support.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A snapshot of the log of the pipeline that another one reads. It takes no lock. */
public final class Upstream implements AutoCloseable {
  private final CommandTarget target;
  private final String output;
  private final TransactionLog log;
  private @Nullable Map<String, Long> replacements;

  /** The rows that one output has got from a transaction. */
  public record Rows(String stream, StagedOutput staged, BatchInput.Part part) {}

  /** Differs between two snapshots if a repair has begun or ended between them. */
  public record Progress(Followed repairs, boolean isRepairing) {}

  private Upstream(CommandTarget target, String output, TransactionLog log) {
    this.target = target;
    this.output = output;
    this.log = log;
  }

  /** Opens the log, unless that pipeline has not run. */
  public static Optional<Upstream> open(
      CommandContext context, ChainCoordinatorFactory.Settings settings) {
    CommandTarget target = CommandTarget.find(context.silenced(), settings.file());
    StateFolder state = new StateFolder(target.likelyHome().state());
    return state.isUnused()
        ? Optional.empty()
        : Optional.of(new Upstream(target, settings.output(), state.openForReading()));
  }

  /** The settings of a pipeline that reads another. */
  public static ChainCoordinatorFactory.Settings settingsOf(Pipeline reader) {
    return (ChainCoordinatorFactory.Settings) reader.source().coordinator().settings();
  }

  public TransactionLog log() {
    return log;
  }

  public CommandTarget target() {
    return target;
  }

  public String label() {
    return "the pipeline \"" + log.identity().name() + "\"";
  }

  /** What a reader stores once it has followed all repairs in this snapshot. */
  public Followed asFollowed() {
    return new Followed(output, log.revision(), log.erasureLog().lastFinished(), true);
  }

  public Progress progress() {
    return new Progress(
        asFollowed(), log.intent().isPresent() || log.erasureLog().unfinished().isPresent());
  }

  /** Throws if the outputs may hold other rows than the log says. */
  public Upstream requireSettled() {
    String repair =
        log.erasureLog().unfinished().isPresent()
            ? "an erasure"
            : log.intent().map(intent -> "a " + intent.command()).orElse(null);
    if (repair != null) {
      throw outOfStep(
          "is in the middle of " + repair,
          "run this one again when that is over. If it was interrupted, txn run there finishes it");
    } else if (log.halfChangedFrom().isPresent()) {
      throw outOfStep(
          "has half changed outputs, since a repair was given up",
          "put them right there with txn replay --txid " + log.halfChangedFrom().get() + "..");
    } else if (log.isNewlyRestored()) {
      throw outOfStep(
          "was restored from a backup, and has not run since", "start with txn run there");
    }
    return this;
  }

  TxnException outOfStep(String what, String hint) {
    return new TxnException(
        ErrorCode.UPSTREAM_OUT_OF_STEP, label() + " " + what, "nothing was read; " + hint);
  }

  /** The outputs that are read: one, or those of a template. Throws if there can be none. */
  List<OutputState> outputs() {
    Set<String> declared =
        log.lastDefinition()
            .map(last -> log.definition(last.definition()).outputs().keySet())
            .orElse(Set.of(Template.declaredName(output)));
    List<OutputState> found =
        log.outputs().stream().filter(each -> Template.chooses(output, each.name())).toList();
    boolean isUnknownStream = Template.isOfTemplate(output) && log.totals().committed() > 0;
    if (found.isEmpty() && (isUnknownStream || !declared.contains(Template.declaredName(output)))) {
      throw new TxnException(
          ErrorCode.INVALID_PIPELINE,
          label() + " has not run with an output \"" + output + "\"",
          Suggestions.hint(output, log.outputs().stream().map(OutputState::name).toList()));
    }
    found.stream()
        .filter(each -> each.keying() != null || each.destination() == null)
        .findFirst()
        .ifPresent(
            each -> {
              throw unreadable(each.name());
            });
    return found;
  }

  public Upstream requireOutput() {
    outputs();
    return this;
  }

  TxnException unreadable(String name) {
    return new TxnException(
        ErrorCode.INVALID_PIPELINE,
        "output \"" + name + "\" of " + label() + " does not keep each transaction's rows apart",
        "read one without a key, of the type files or iceberg, or jdbc with a txid column. If you"
            + " add one, fill it there with txn replay --txid 1.. --output NAME");
  }

  /** The finished transactions after this txid that no rewind has retracted. */
  Stream<Transaction> finishedAfter(long txid) {
    return log.transactionsFrom(txid + 1)
        .takeWhile(each -> each.txid() < log.totals().oldestUnfinished())
        .filter(each -> each.status() != Status.RETRACTED);
  }

  /** The transaction that was read, unless the log has another in its place, or none. */
  public Optional<Transaction> find(UpstreamBatch batch) {
    return log.find(batch.txid())
        .filter(
            found ->
                log.identity().id().equals(batch.state())
                    && found.time().equals(batch.planned())
                    && found.txid() < log.totals().oldestUnfinished());
  }

  /** What the outputs hold of a transaction. A later complete batch leaves nothing of it. */
  List<Rows> rowsOf(Transaction transaction) {
    return delivered(transaction)
        .filter(rows -> rows.staged().changesRows() && !isSuperseded(rows, transaction))
        .toList();
  }

  /**
   * The rows of a transaction that the outputs no longer hold, because of a later complete batch.
   */
  List<Rows> supersededIn(Transaction transaction) {
    return delivered(transaction)
        .filter(rows -> rows.staged().changesRows() && isSuperseded(rows, transaction))
        .toList();
  }

  /** Whether a reader's input of a transaction has other rows than the outputs hold of it now. */
  boolean hasChangedSince(BatchInput read, Transaction transaction) {
    Set<String> gone =
        supersededIn(transaction).stream()
            .map(rows -> rows.part().name())
            .collect(Collectors.toSet());
    return !read.parts().stream()
        .filter(part -> !gone.contains(part.name()))
        .map(BatchInput.Part::digest)
        .collect(Collectors.toSet())
        .equals(
            rowsOf(transaction).stream()
                .map(rows -> rows.part().digest())
                .collect(Collectors.toSet()));
  }

  /**
   * The txids above this one that a restored log lacks, and whose rows the output may still have.
   */
  public List<Long> lostAbove(long read) {
    return outputs().stream()
        .flatMap(each -> log.lostTxidsOf(each.name()).stream())
        .filter(txid -> txid > read)
        .distinct()
        .sorted()
        .toList();
  }

  /** For each output, the last transaction that tells its columns. */
  public Map<String, Transaction> newestTransactions() {
    Map<String, Transaction> newest = new LinkedHashMap<>();
    for (OutputState each : outputs()) {
      log.findNewest(
              log.totals().lastCommitted(),
              transaction -> withColumns(transaction, each.name()).isPresent())
          .ifPresent(transaction -> newest.put(each.name(), transaction));
    }
    return newest;
  }

  public List<Rows> newestRows() {
    return newestTransactions().entrySet().stream()
        .flatMap(each -> withColumns(each.getValue(), each.getKey()).stream())
        .toList();
  }

  @Override
  public void close() {
    log.close();
  }

  private Optional<Rows> withColumns(Transaction transaction, String name) {
    return delivered(transaction)
        .filter(rows -> rows.staged().name().equals(name) && !rows.staged().columns().isEmpty())
        .findFirst();
  }

  private boolean isSuperseded(Rows rows, Transaction transaction) {
    if (replacements == null) {
      replacements = log.lastReplacements();
    }
    return transaction.txid() < replacements.getOrDefault(rows.staged().name(), 0L);
  }

  private Stream<Rows> delivered(Transaction transaction) {
    return transaction.outputShares().stream()
        .filter(share -> share.delivered() && Template.chooses(output, share.name()))
        .map(share -> rowsOf(transaction, share.staged()));
  }

  /**
   * The digest covers all that a reader's SQL and outputs can tell of the rows, but their order.
   */
  private Rows rowsOf(Transaction transaction, StagedOutput staged) {
    Optional<String> stream = Template.streamOf(staged.name());
    return new Rows(
        stream.orElse(staged.name()),
        staged,
        new BatchInput.Part(
            log.identity().name() + "/" + staged.name() + "@" + transaction.txid(),
            staged.files().stream().mapToLong(StagedFile::bytes).sum(),
            "rows:"
                + Json.keyOf(
                    List.of(
                        stream.orElse(""),
                        staged.digest(),
                        staged.columns(),
                        staged.replacesAll(),
                        transaction.refusedBy(staged.name())))));
  }
}
