package dev.txn.cli.command;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.ProgressLine;
import dev.txn.cli.option.MaxRejectsOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.option.YesOption;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.proof.Resync;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Parses the arguments of {@code txn resync}, and prints its result. */
@Command(
    name = "resync",
    header = {
      "Reads all the rows of a database again, and makes the keyed outputs equal to them.",
      "",
      "  txn resync --stream orders",
      "  txn resync pipeline.yaml --yes --quiet --wait 30m",
      ""
    })
final class ResyncCommand implements TxnCommand.Action {
  @Mixin private TargetOption.OfWriter targetOption = new TargetOption.OfWriter();

  @Option(
      names = "--stream",
      paramLabel = "NAME",
      description = "Resync only this stream. Repeat it for several.")
  private List<String> streams = new ArrayList<>();

  @Option(
      names = {"-q", "--quiet"},
      description = "Print only warnings and errors.")
  private boolean quiet;

  @Mixin private MaxRejectsOption maxRejectsOption = new MaxRejectsOption();
  @Mixin private YesOption yesOption = new YesOption();

  @Override
  @SuppressWarnings("try") // The progress line only has to stay open.
  public int execute(Invocation invocation, Console console) {
    if (quiet) {
      console.beQuiet();
    }
    ConsoleRunListener listener = new ConsoleRunListener(console).reportingCommits();
    TargetOption.Loaded loaded = targetOption.load(listener, listener.newContext(invocation));
    Resync.Result result;
    // A progress line would overwrite the question.
    try (ProgressLine progress = yesOption.isGiven() ? listener.showProgress(invocation) : null) {
      result =
          Resync.execute(
              maxRejectsOption.applyTo(loaded.pipeline()),
              loaded.context(),
              streams,
              yesOption.toConfirmation(invocation, console));
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        result.pipeline()
            + ": transaction "
            + result.txid()
            + " has resynced "
            + TextFormat.count(result.outputs().size(), "output")
            + ".");
    for (Resync.Rewritten output : result.outputs()) {
      lines.add(
          "  "
              + output.name()
              + ": "
              + TextFormat.count(output.rows(), "row")
              + (output.keptMissingKeys()
                  ? "; no missing key was deleted, since the source has bad records"
                  : ""));
      if (output.refused() > 0) {
        listener.warning(
            "output \""
                + output.name()
                + "\" has refused "
                + TextFormat.count(output.refused(), "row")
                + ", so it is not equal to the source",
            "txn inspect" + targetOption.argument() + " --txid " + result.txid() + " shows why");
      }
    }
    result.leftOut().forEach(what -> lines.add("  Not resynced: " + what + "."));
    return console.reportSuccess("resynced", result, lines);
  }
}
