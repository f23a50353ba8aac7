package dev.txn.engine.operation;

import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.Intent;
import dev.txn.engine.log.KeyHistory;
import dev.txn.engine.log.OutputRecord;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Status;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.process.Pins;
import dev.txn.engine.protocol.Budget;
import dev.txn.engine.protocol.OutputStanding;
import dev.txn.engine.protocol.Reprocessor;
import dev.txn.engine.protocol.Revision;
import dev.txn.engine.protocol.TransactionLoop;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** {@code txn replay}: emits past transactions again, and brings each output up to date. */
public final class Replay {
  private final Pipeline pipeline;
  private final Host host;
  private final Selection selection;
  private final Options options;

  /**
   * How to replay.
   *
   * @param output the only output to look at; null for all
   * @param append whether an output that cannot be read back gets the rows all the same
   * @param acceptChanged whether the source is taken as it now is, with no digest to meet
   * @param currentLookups the same, for the lookups
   */
  public record Options(
      @Nullable String output,
      boolean dryRun,
      boolean append,
      boolean acceptChanged,
      boolean currentLookups) {}

  /**
   * One replayed transaction. {@code inputChanged} can be true only under {@link
   * Options#acceptChanged}.
   */
  public record Result(
      String pipeline,
      long txid,
      long records,
      long rejected,
      String digest,
      boolean inputChanged,
      List<OutputStanding> outputs) {
    static Result of(
        Pipeline pipeline,
        Transaction transaction,
        BatchInput input,
        List<OutputStanding> outputs) {
      Prepared prepared = transaction.prepared();
      return new Result(
          pipeline.name(),
          transaction.txid(),
          input.records(),
          input.rejected(),
          input.digest(),
          prepared == null || !prepared.input().digest().equals(input.digest()),
          outputs);
    }

    public boolean foundDifference() {
      return outputs.stream().anyMatch(OutputStanding::needsRepair);
    }

    private Result afterwards(boolean append) {
      return new Result(
          pipeline,
          txid,
          records,
          rejected,
          digest,
          inputChanged,
          outputs.stream().map(each -> each.afterwards(append)).toList());
    }
  }

  public Replay(Pipeline pipeline, Host host, Selection selection, Options options) {
    this.pipeline = pipeline;
    this.host = host;
    this.selection = selection;
    this.options = options;
    if (pipeline.outputs().stream().noneMatch(output -> isLookedAt(output.name()))) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "there is no output \"" + options.output() + "\"",
          "choose from: "
              + pipeline.outputs().stream().map(Pipeline.Output::name).collect(joining(", ")));
    }
  }

  /**
   * Stages and compares every transaction before it changes anything.
   *
   * @param beforeAsking is shown the comparison, if the user has to agree to it or if it is refused
   */
  public List<Result> deliver(Consumer<List<Result>> beforeAsking, Confirmation confirmation) {
    return host.masking(
        pipeline,
        () -> {
          Target.existing(pipeline.state());
          try (WriteAccess access = new WriteAccess(pipeline, host)) {
            ReplayScope scope =
                new ReplayScope(pipeline, host, options.acceptChanged(), options.currentLookups());
            List<Transaction> chosen = scope.replayable(selection, access.log());
            TransactionLoop loop = access.loop(access.services(), Budget.ONE);
            access.deliverer().checkMarks();
            if (!options.dryRun()) {
              // Their marks are the next that the outputs expect, so they must go first.
              loop.finishIntent();
              loop.finishPrepared();
            }
            List<Result> results =
                deliver(access, loop, chosen, transaction -> scope, beforeAsking, confirmation);
            if (!options.dryRun() && options.output() == null) {
              selection.unbrokenFrom(access.log()).ifPresent(access.log().repairs()::madeGoodFrom);
            } else if (!options.dryRun()
                && pipeline.outputs().size() > 1
                && results.stream().anyMatch(Result::inputChanged)) {
              host.listener()
                  .warning(
                      "the other outputs still have the rows of the earlier input",
                      "replay once more, without --output");
            }
            return results;
          }
        });
  }

  /**
   * For {@code on_change: replace}. Later transactions are replayed only as far as keyed outputs
   * and {@code dedupe} need that.
   */
  static List<Result> replaceChanged(
      Pipeline pipeline,
      Host host,
      WriteAccess access,
      TransactionLoop loop,
      SortedSet<Long> changed)
      throws IOException {
    ReplayScope asItIs = new ReplayScope(pipeline, host, true, false);
    ReplayScope asItWas = new ReplayScope(pipeline, host, false, false);
    List<Transaction> chosen =
        access
            .log()
            .from(changed.first())
            .filter(
                each ->
                    changed.contains(each.txid())
                        || changed.stream()
                            .anyMatch(txid -> asItIs.mayShareKeys(access.log().get(txid), each))
                        || each.shares().stream().anyMatch(share -> isMerged(each, share)))
            .toList();
    return new Replay(
            pipeline,
            host,
            new Selection(changed.first() + "..", null, null, null),
            new Options(null, false, false, true, false))
        .deliver(
            access,
            loop,
            chosen,
            each -> changed.contains(each.txid()) ? asItIs : asItWas,
            compared -> {},
            consequences -> true);
  }

  /**
   * Writes the input's rows, or one output's, as JSON Lines, once every digest is checked. It takes
   * no lock and changes nothing.
   */
  public List<Result> print() {
    return host.masking(
        pipeline,
        () ->
            ReplayPrinter.print(
                new ReplayScope(pipeline, host, options.acceptChanged(), options.currentLookups()),
                selection,
                options.output()));
  }

  private List<Result> deliver(
      WriteAccess access,
      TransactionLoop loop,
      List<Transaction> chosen,
      Function<Transaction, ReplayScope> scopes,
      Consumer<List<Result>> beforeAsking,
      Confirmation confirmation)
      throws IOException {
    if (!options.dryRun()) {
      access.repairer().fence();
    }
    Revision revision =
        new Revision(
            access.log(),
            access.declared().stream()
                .filter(output -> isLookedAt(output.destination().name()))
                .toList(),
            access.processor(),
            access.retries(),
            pipeline.definition().key());
    List<Result> compared = compare(access, revision, chosen, scopes);
    selection.in(access.log()).stream()
        .map(Selection.Chosen::transaction)
        .filter(each -> each.status() == Status.RETRACTED)
        .forEach(revision::addRetracted);
    List<Intent.Step> steps;
    try {
      steps = revision.steps(options.append(), access.deliverer()::newMark);
    } catch (TxnException refusal) {
      beforeAsking.accept(compared);
      throw refusal;
    }
    if (options.dryRun()) {
      return compared;
    } else if (!revision.consequences().isEmpty()) {
      beforeAsking.accept(compared);
      confirmation.require(revision.consequences());
    }
    revision.decide(steps);
    loop.finishIntent();
    for (Result result : compared) {
      if (result.inputChanged() && !pipeline.keepsInput()) {
        access.staging().kept().remove(result.txid());
      }
      access
          .log()
          .get(result.txid())
          .refused()
          .forEach(
              (output, refused) -> {
                if (refused.rows() > 0 && isLookedAt(output)) {
                  host.listener()
                      .warning(
                          "output \""
                              + output
                              + "\" refuses "
                              + refused.rows()
                              + " of the rows of transaction "
                              + result.txid(),
                          "txn inspect --txid " + result.txid() + " shows why");
                }
              });
    }
    return compared.stream().map(result -> result.afterwards(options.append())).toList();
  }

  private List<Result> compare(
      WriteAccess access,
      Revision revision,
      List<Transaction> chosen,
      Function<Transaction, ReplayScope> scopes)
      throws IOException {
    Function<Transaction, Optional<Path>> kept = access.staging().findKeptInput();
    Reprocessor reprocessor =
        new Reprocessor(
            access.processor(), access.staging(), access.retries(), pipeline.policy().timeout());
    Map<List<Column>, Boolean> fitsSql = new HashMap<>(Map.of(access.columns(), true));
    Function<Transaction, Pins> pinsOf =
        each -> scopes.apply(each).loosen(Pins.of(each, kept.apply(each)));
    Function<Transaction, List<Column>> columnsOf =
        each -> {
          List<Column> then = scopes.apply(each).columnsOf(each, access.log());
          return fitsSql.computeIfAbsent(
                  then,
                  columns ->
                      SqlEngine.problems(pipeline.transform().withColumns(columns)).isEmpty())
              ? then
              : access.columns();
        };
    List<Result> compared = new ArrayList<>();
    try (KeyHistory keys = access.keys()) {
      Set<Long> txids = chosen.stream().map(Transaction::txid).collect(Collectors.toSet());
      keys.decideAnew(txids);
      // As they are now, since finishing what was left may have changed them.
      List<Transaction> all =
          chosen.stream().map(listed -> access.log().get(listed.txid())).toList();
      int started = 0;
      for (Transaction transaction : all) {
        for (;
            started
                < Math.min(
                    all.size(),
                    compared.size() + pipeline.maxPending(host.placement().usualPending()));
            started++) {
          reprocessor.startAhead(
              all.get(started), columnsOf.apply(all.get(started)), pinsOf.apply(all.get(started)));
        }
        ReplayScope scope = scopes.apply(transaction);
        Outcome.Staged staged =
            inContext(
                transaction,
                () ->
                    reprocessor.stage(
                        transaction, columnsOf.apply(transaction), pinsOf.apply(transaction)));
        scope.refuseOverlap(transaction, staged, access.log());
        scope.requireThoseThatShareKeys(transaction, staged, access.log(), txids);
        boolean isWhole =
            isWhole(scope)
                || !Objects.equals(
                    staged.input().dedupe(), transaction.requirePrepared().input().dedupe());
        if (staged.input().dedupe() != null && chosen.size() > 1) {
          keys.add(transaction.txid(), staged.order().folder());
        }
        compared.add(
            Result.of(
                pipeline,
                transaction,
                staged.input(),
                revision.add(transaction, staged, output -> isWhole || output.keying() != null)));
      }
    } finally {
      reprocessor.abandon();
    }
    return compared;
  }

  /**
   * Whether a transaction is replayed for its own sake, and not only because a keyed output has to
   * redo it.
   */
  private boolean isWhole(ReplayScope scope) {
    return scope.acceptChanged() == options.acceptChanged();
  }

  private static boolean isMerged(Transaction transaction, OutputRecord share) {
    return transaction.status() != Status.RETRACTED
        && share.delivered()
        && share.staged().keying() != null;
  }

  private boolean isLookedAt(String output) {
    return options.output() == null || output.equals(options.output());
  }

  static Outcome.Staged inContext(Transaction transaction, Supplier<Outcome.Staged> staging) {
    try {
      return staging.get();
    } catch (TxnException e) {
      throw Failures.at("cannot replay transaction " + transaction.txid(), e);
    }
  }
}
