package dev.txn.engine.operation;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.rows.Column;
import dev.txn.engine.log.BatchInput;
import dev.txn.engine.log.Prepared;
import dev.txn.engine.log.Transaction;
import dev.txn.engine.log.TransactionLog;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Transform;
import dev.txn.engine.process.Outcome;
import dev.txn.engine.protocol.Reprocessor;
import dev.txn.engine.sql.SqlEngine;
import dev.txn.engine.support.Failures;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** {@code txn replay}: emits past transactions again, and brings each output up to date. */
public final class Replay {
  private final Pipeline pipeline;
  private final Host host;
  private final ReplayScope scope;
  private final Options options;

  /**
   * How to replay.
   *
   * @param output the only output to look at; null for all
   * @param append whether an output that cannot be read back gets the rows all the same
   * @param acceptChanged whether the source is taken as it now is, with no digest to meet
   */
  public record Options(
      @Nullable String output, boolean dryRun, boolean append, boolean acceptChanged) {}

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
    public boolean foundDifference() {
      return outputs.stream()
          .anyMatch(
              output ->
                  output.finding() == OutputStanding.Finding.DIFFERS
                      || output.finding() == OutputStanding.Finding.LACKING);
    }
  }

  /** A transaction that is staged and compared. */
  private record Planned(
      Transaction transaction, Outcome.Staged staged, List<OutputStanding.Compared> outputs) {}

  public Replay(Pipeline pipeline, Host host, Selection selection, Options options) {
    this.pipeline = pipeline;
    this.host = host;
    this.scope = new ReplayScope(pipeline, host, selection, options.acceptChanged());
    this.options = options;
    if (options.output() != null
        && pipeline.outputs().stream()
            .noneMatch(output -> output.name().equals(options.output()))) {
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
   * @param beforeAsking is shown the comparison, if the user has to agree to it
   */
  public List<Result> deliver(Consumer<List<Result>> beforeAsking, Confirmation confirmation) {
    return host.masking(
        pipeline,
        () -> {
          Target.existing(pipeline.state());
          try (WriteAccess access = new WriteAccess(pipeline, host)) {
            List<Transaction> chosen = scope.replayable(access.log());
            access.deliverer().checkMarks();
            if (!options.dryRun()) {
              // Its mark is the next that the outputs expect, so it must go first.
              access.loop(access.services(), 1).finishPrepared();
            }
            List<Planned> plans = new ArrayList<>();
            for (Transaction transaction : chosen) {
              plans.add(plan(access, access.log().get(transaction.txid())));
            }
            List<Result> compared =
                plans.stream()
                    .map(
                        plan ->
                            resultOf(
                                plan.transaction(),
                                plan.staged(),
                                plan.outputs().stream()
                                    .map(OutputStanding.Compared::standing)
                                    .toList()))
                    .toList();
            if (options.dryRun()) {
              return compared;
            }
            List<String> consequences = consequences(plans);
            if (!consequences.isEmpty()) {
              beforeAsking.accept(compared);
              confirmation.require(consequences);
            }
            List<Result> results = new ArrayList<>();
            for (Planned plan : plans) {
              results.add(carryOut(access, plan));
            }
            return results;
          }
        });
  }

  /**
   * Writes the input's rows, or one output's, as JSON Lines, once every digest is checked. It takes
   * no lock and changes nothing.
   */
  public List<Result> print() {
    OutputStream out = host.standardOutput().get();
    return host.masking(
        pipeline,
        () -> {
          Target.existing(pipeline.state());
          Transform transform =
              options.output() == null
                  ? pipeline.transform().inputOnly()
                  : pipeline.transform().readable();
          try (TransactionLog log = requireNonNull(Rehearsal.openIfAny(pipeline));
              Rehearsal rehearsal = new Rehearsal(pipeline.withTransform(transform), host, log)) {
            List<Result> results = new ArrayList<>();
            List<Path> files = new ArrayList<>();
            for (Transaction transaction : scope.replayable(log)) {
              Outcome.Staged staged =
                  inContext(
                      transaction,
                      () ->
                          rehearsal.stage(
                              scope.asAsked(transaction), scope.columnsOf(transaction, log)));
              staged.outputs().stream()
                  .filter(
                      output -> options.output() == null || output.name().equals(options.output()))
                  .flatMap(output -> output.files().stream())
                  .forEach(file -> files.add(file.in(staged.order().folder()).path()));
              results.add(resultOf(transaction, staged, List.of()));
            }
            for (Path file : files) {
              Files.copy(file, out);
            }
            out.flush();
            return results;
          }
        });
  }

  private Planned plan(WriteAccess access, Transaction transaction) throws IOException {
    List<Column> then = scope.columnsOf(transaction, access.log());
    boolean fitsSql =
        then.equals(access.columns())
            || SqlEngine.problems(pipeline.transform().withColumns(then)).isEmpty();
    Outcome.Staged staged =
        inContext(
            transaction,
            () ->
                new Reprocessor(
                        access.processor(),
                        access.staging(),
                        access.retries(),
                        pipeline.policy().timeout())
                    .stage(scope.asAsked(transaction), fitsSql ? then : access.columns()));
    scope.refuseOverlap(transaction, staged, access.log());
    List<OutputStanding.Compared> outputs = new ArrayList<>();
    for (int i = 0; i < pipeline.outputs().size(); i++) {
      Pipeline.Output output = pipeline.outputs().get(i);
      if (options.output() == null || output.name().equals(options.output())) {
        outputs.add(
            OutputStanding.compare(
                access, transaction, staged, i, output.committer().destination().isPresent()));
      }
    }
    return new Planned(transaction, staged, outputs);
  }

  private List<String> consequences(List<Planned> plans) {
    List<String> consequences = new ArrayList<>();
    for (Pipeline.Output output : pipeline.outputs()) {
      List<OutputStanding.Compared> all =
          plans.stream()
              .flatMap(plan -> plan.outputs().stream())
              .filter(each -> each.whole().name().equals(output.name()))
              .toList();
      long differing =
          all.stream()
              .filter(each -> each.standing().finding() == OutputStanding.Finding.DIFFERS)
              .count();
      long lacking =
          all.stream()
              .filter(each -> each.standing().finding() == OutputStanding.Finding.LACKING)
              .count();
      if (differing > 0 && !all.get(0).destination().canReplace()) {
        throw new TxnException(
            Fault.SOURCE_CHANGED,
            "output \"" + output.name() + "\" holds other rows, and cannot replace them",
            "replay the other outputs with --output");
      } else if (differing > 0) {
        consequences.add(
            "In output \""
                + output.name()
                + "\", the rows of "
                + differing
                + (differing == 1 ? " transaction" : " transactions")
                + " will be replaced.");
      }
      if (lacking > 0 && plans.size() > 1 && output.committer().destination().isPresent()) {
        consequences.add(
            "Output \""
                + output.name()
                + "\" will get the "
                + lacking
                + " that it lacks, even if a consumer has taken them.");
      }
    }
    return consequences;
  }

  private Result carryOut(WriteAccess access, Planned plan) throws IOException {
    long txid = plan.transaction().txid();
    // The log first: should the process die now, a plain replay finds the outputs that still
    // differ.
    access.amend(plan.transaction(), plan.staged());
    List<OutputStanding> standings = new ArrayList<>();
    for (OutputStanding.Compared output : plan.outputs()) {
      OutputStanding.Finding done =
          switch (output.standing().finding()) {
            case LACKING -> OutputStanding.Finding.DELIVERED;
            case DIFFERS -> OutputStanding.Finding.REPLACED;
            case LEFT_ALONE ->
                options.append()
                    ? OutputStanding.Finding.APPENDED
                    : OutputStanding.Finding.LEFT_ALONE;
            default -> output.standing().finding();
          };
      // An empty delivery puts rows on record that a replay left there just before it died.
      boolean offRecord =
          done == OutputStanding.Finding.UNCHANGED && !output.standing().sameAsCommitted();
      if (done != output.standing().finding() || offRecord) {
        access
            .deliverer()
            .redeliver(
                txid,
                output.destination(),
                output.whole(),
                output.needed(),
                plan.staged().order().folder(),
                done == OutputStanding.Finding.REPLACED);
      }
      standings.add(output.standing().as(done));
    }
    return resultOf(plan.transaction(), plan.staged(), standings);
  }

  private Result resultOf(
      Transaction transaction, Outcome.Staged staged, List<OutputStanding> outputs) {
    BatchInput input = staged.input();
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

  private static Outcome.Staged inContext(
      Transaction transaction, Supplier<Outcome.Staged> staging) {
    try {
      return staging.get();
    } catch (TxnException e) {
      throw Failures.at("cannot replay transaction " + transaction.txid(), e);
    }
  }
}
