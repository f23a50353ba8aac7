package dev.txn.cli;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.TxnException;
import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Run;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RejectLimit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code txn run}. */
@Command(
    name = "run",
    header = {
      "Moves what is new to the outputs, after finishing what an earlier run left.",
      "",
      "  txn run pipeline.yaml --quiet",
      ""
    })
final class RunCommand implements TxnCommand.Action {
  @Mixin private Aim aim = new Aim();
  @Mixin private Where where = new Where();

  @Option(names = "--follow", description = "Keep looking for new input, until SIGINT or SIGTERM.")
  private boolean follow;

  @Option(names = "--max-txns", paramLabel = "N", description = "End after N transactions.")
  private @Nullable Long maxTxns;

  @Option(
      names = {"-q", "--quiet"},
      description = "Print only warnings and errors.")
  private boolean quiet;

  @Option(
      names = "--max-rejects",
      paramLabel = "N",
      description = "For this run, put up to N (or N%%) bad records of each transaction aside.")
  private @Nullable RejectLimit maxRejects;

  /**
   * Reads {@code run [TARGET] [--quiet]}, and nothing else. The full parser would add a third to an
   * idle run.
   */
  static Optional<RunCommand> asCronWritesIt(List<String> arguments) {
    List<String> rest = new ArrayList<>(arguments);
    if (rest.isEmpty() || !rest.remove(0).equals("run")) {
      return Optional.empty();
    }
    RunCommand run = new RunCommand();
    run.quiet = rest.remove("--quiet") || rest.remove("-q");
    if (rest.size() == 1 && rest.get(0).matches("[\\w./][\\w./-]*")) {
      run.aim.pointAt(Path.of(rest.remove(0)));
    }
    return rest.isEmpty() ? Optional.of(run) : Optional.empty();
  }

  @Override
  @SuppressWarnings("try") // The line only has to be there.
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, quiet);
    Host host = narrator.host(invocation);
    Pipeline loaded = aim.load(narrator, host).pipeline();
    Pipeline pipeline =
        maxRejects == null ? loaded : loaded.withPolicy(loaded.policy().rejectingUpTo(maxRejects));
    Run.Result result;
    try (ProgressLine progress = narrator.showProgress(invocation)) {
      result =
          where.run(
              pipeline,
              host,
              placed ->
                  new Run(pipeline, placed)
                      .execute(
                          new Run.Limits(follow, requireNonNullElse(maxTxns, Long.MAX_VALUE))));
    }
    TxnException failure = result.failure();
    if (console.isJson() && !quiet) {
      console.report(
          Console.event("summary")
              .put("pipeline", result.pipeline())
              .put("committed", result.committed())
              .put("skipped", result.skipped())
              .put("records", result.records())
              .put("rejected", result.rejected())
              .put("last_committed", result.lastCommitted())
              .put("unfinished", result.unfinished())
              .put("differences", result.differences())
              .put("stopped", result.stopped()));
    } else if (!quiet && failure == null) {
      console.report(result.pipeline() + ": " + summary(result));
    }
    if (failure != null) {
      return console.failure(
          result.pipeline(),
          new TxnException(
              failure.fault(),
              failure.getMessage().replaceFirst("[.?!]?$", ". ") + standing(result),
              requireNonNullElse(
                  failure.hint(),
                  "remove the cause, and run the same command again; it goes on where this one"
                      + " ended"),
              failure));
    }
    return result.differences() > 0 ? ExitCodes.DIFFERENCE : ExitCodes.DONE;
  }

  private static String summary(Run.Result result) {
    String done =
        result.committed() + result.skipped() == 0
            ? (result.stopped() ? "nothing done" : "nothing new")
            : Words.count(result.committed(), "transaction")
                + " committed, "
                + Words.records(result.records(), result.rejected())
                + (result.skipped() == 0
                    ? ""
                    : "; " + Words.count(result.skipped(), "transaction") + " skipped");
    return (result.stopped() ? "stopped on request; " : "")
        + done
        + "."
        + (result.unfinished() == 0
            ? ""
            : " The next run finishes " + Words.count(result.unfinished(), "transaction") + ".");
  }

  private static String standing(Run.Result result) {
    return result.lastCommitted() == 0
        ? "Nothing is committed yet."
        : "Transactions up to " + result.lastCommitted() + " are committed.";
  }
}
