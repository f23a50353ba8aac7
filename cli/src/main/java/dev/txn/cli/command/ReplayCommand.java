package dev.txn.cli.command;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.LeaveOption;
import dev.txn.cli.option.MaxRejectsOption;
import dev.txn.cli.option.SelectionOptions;
import dev.txn.cli.option.SparkOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.option.YesOption;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.repair.Replay;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.TransactionSelector;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.repair.OutputComparison;
import dev.txn.engine.sql.files.RowDifference;
import dev.txn.engine.support.Txids;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Parses the arguments of {@code txn replay}, and prints its result. */
@Command(
    name = "replay",
    header = {
      "Reads past transactions again, and brings the outputs up to date.",
      "",
      "  txn replay --txid 3",
      "  txn replay --txid 40.. --dry-run",
      "  txn replay --where \"ts::date = '2026-01-13'\"",
      "  txn replay --windows 2026-01-13..2026-01-16 --refetch",
      ""
    })
final class ReplayCommand implements TxnCommand.Action {
  @Mixin private TargetOption.OfWriter targetOption = new TargetOption.OfWriter();

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();

  @Option(
      names = "--where",
      paramLabel = "EXPR",
      description =
          "Only transactions with a record that meets this condition in SQL, over the columns of"
              + " the batch.")
  private @Nullable String where;

  @Option(
      names = "--refetch",
      description = "Ask the source again for the chosen transactions, and take what it has now.")
  private boolean refetch;

  @Mixin private LeaveOption leaveOption = new LeaveOption();

  @Option(names = "--output", paramLabel = "NAME", description = "Replay to this output only.")
  private @Nullable String output;

  @Option(
      names = "--print",
      description = "Print the input's rows, or the output's, as JSON Lines, and change nothing.")
  private boolean print;

  @Option(names = "--dry-run", description = "Only compare.")
  private boolean dryRun;

  @Option(
      names = "--append",
      description =
          "Also send the rows to outputs that cannot be read back, even if that repeats them.")
  private boolean append;

  @Option(
      names = "--accept-changed",
      description = "Read the source as it is now, even if it differs from what was committed.")
  private boolean acceptChanged;

  @Option(
      names = "--current-lookups",
      description = "Join today's lookups, not the versions that the transaction joined.")
  private boolean currentLookups;

  @Option(
      names = "--redo-later",
      description =
          "Apply the later transactions that keyed outputs or dedupe need again, as they were"
              + " committed. --where, --windows and --refetch imply it.")
  private boolean redoLater;

  @Mixin private MaxRejectsOption maxRejectsOption = new MaxRejectsOption();
  @Mixin private SparkOption sparkOption = new SparkOption();
  @Mixin private YesOption yesOption = new YesOption();

  @Override
  public int execute(Invocation invocation, Console console) {
    TransactionSelector selection =
        where == null ? selectionOptions.requireSelector() : selectionOptions.selectorOrAll();
    ConsoleRunListener listener = new ConsoleRunListener(console).reportingCommits();
    TargetOption.Loaded loaded =
        targetOption.load(
            listener,
            dryRun && !print
                ? listener.newContextWithoutRows(invocation)
                : listener.newContext(invocation));
    CommandContext context = loaded.context();
    Pipeline pipeline = maxRejectsOption.applyTo(loaded.pipeline());
    Replay.Options options = options();
    if (print && sparkOption.master() != null) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE, "--print does not run on Spark", "leave --spark out");
    }
    Function<CommandContext, Integer> replay =
        placed ->
            replay(pipeline, new Replay(pipeline, placed, selection, options), invocation, console);
    return print ? replay.apply(context) : sparkOption.run(pipeline, context, replay);
  }

  private int replay(Pipeline pipeline, Replay replay, Invocation invocation, Console console) {
    List<Replay.Result> results =
        print
            ? replay.print()
            : replay.deliver(
                compared ->
                    printResults("compared", yesOption.isGiven() ? List.of() : compared, console),
                yesOption.toConfirmation(invocation, console));
    printResults(dryRun ? "compared" : "replayed", results, console);
    if (!options().acceptChanged()
        && !console.isJson()
        && !pipeline.source().emitter().givesInputOnce()
        && results.stream().anyMatch(Replay.Result::fromKeptInput)) {
      console.report(
          "The source was not asked for input that is kept. If it still has that input,"
              + " --accept-changed reads it again.");
    }
    if (dryRun && !console.isJson()) {
      console.report("Nothing was changed.");
    }
    if (!replay.hasSearchedAll() && !console.isJson()) {
      console.report(
          "The transactions that were not searched may have such records too. --txid or --since"
              + " leaves them out.");
    }
    return !replay.hasSearchedAll() || results.stream().anyMatch(Replay.Result::foundDifference)
        ? ExitCodes.DIFFERENCE
        : ExitCodes.DONE;
  }

  private Replay.Options options() {
    return new Replay.Options(
        where,
        output,
        leaveOption.outputs(),
        dryRun,
        append,
        acceptChanged || refetch,
        currentLookups,
        redoLater || refetch || where != null || selectionOptions.hasWindows());
  }

  private static void printResults(String type, List<Replay.Result> results, Console console) {
    List<Long> unremarkable = new ArrayList<>();
    boolean hasInputChanged = false;
    for (Replay.Result result : results) {
      String cause = causeOfNewRows(result, hasInputChanged);
      hasInputChanged |= result.inputChanged();
      if (!result.chosen()
          && !console.isJson()
          && result.outputs().stream()
              .allMatch(each -> each.finding() == OutputComparison.Finding.UNCHANGED)) {
        unremarkable.add(result.txid());
        continue;
      }
      List<String> lines =
          new ArrayList<>(
              List.of(
                  result.pipeline()
                      + ": transaction "
                      + result.txid()
                      + ": input "
                      + describeInput(result)
                      + " ("
                      + TextFormat.records(result.records(), result.rejected())
                      + ")"));
      for (OutputComparison each : result.outputs()) {
        lines.add("  " + each.name() + ": " + describe(each, cause));
        RowDifference difference = each.difference();
        if (difference != null && each.finding() == OutputComparison.Finding.DIFFERS) {
          addSampleRows("    - ", difference.someLost(), difference.lost(), lines);
          addSampleRows("    + ", difference.someGained(), difference.gained(), lines);
        }
      }
      console.reportSuccess(type, result, lines);
    }
    if (!unremarkable.isEmpty()) {
      console.report(
          results.get(0).pipeline()
              + ": "
              + Txids.describe(unremarkable)
              + ": the same rows as committed, which keyed outputs merge again");
    }
  }

  private static String describeInput(Replay.Result result) {
    if (result.fromKeptInput()) {
      return "from the kept copy";
    }
    return result.inputChanged() ? "as it now is" : "unchanged";
  }

  private static void addSampleRows(String sign, List<String> some, long all, List<String> lines) {
    some.forEach(row -> lines.add(sign + row));
    if (all > some.size()) {
      lines.add(sign + "and " + TextFormat.number(all - some.size()) + " more");
    }
  }

  private static String describe(OutputComparison output, String causeOfNewRows) {
    String rows = TextFormat.count(output.rows(), "row");
    RowDifference difference = output.difference();
    return switch (output.finding()) {
      case SUPERSEDED -> "replaced by a later complete batch, and left alone";
      case UNCHANGED -> "has these rows already (" + rows + ")";
      case LACKING ->
          "lacks "
              + TextFormat.count(output.rows() - requireNonNullElse(output.rowsHeld(), 0L), "row");
      case DELIVERED, APPENDED ->
          "delivered "
              + TextFormat.count(output.rows() - requireNonNullElse(output.rowsHeld(), 0L), "row");
      case REPLACED -> "replaced with " + rows;
      case LEFT_ALONE -> "left alone, since it cannot be read back; --append delivers all the same";
      case DIFFERS ->
          (difference == null
                  ? "would be replaced with " + rows
                  : "would lose "
                      + TextFormat.count(difference.lost(), "row")
                      + " and gain "
                      + TextFormat.number(difference.gained()))
              + ", since "
              + (output.sameAsCommitted() ? causeInOutput(output) : causeOfNewRows);
    };
  }

  private static String causeOfNewRows(Replay.Result result, boolean hasEarlierInputChanged) {
    if (result.inputChanged()) {
      return "the input has changed";
    }
    return hasEarlierInputChanged
        ? "an earlier transaction's input, the pipeline or a lookup has changed"
        : "the pipeline or a lookup has changed, or the SQL does not give the same rows twice";
  }

  private static String causeInOutput(OutputComparison output) {
    return output.refused() > 0
        ? "it has refused "
            + TextFormat.count(output.refused(), "row")
            + ", which would be tried again"
        : "it was changed after the commit";
  }
}
