package dev.txn.cli.command;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.inspect.SourceProofText;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.inspect.Verify;
import dev.txn.engine.operation.proof.VerifySource;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Parses the arguments of {@code txn verify}, and prints its result. */
@Command(
    name = "verify",
    header = {
      "Compares the outputs with the log, or with the live source, and changes nothing.",
      "",
      "  txn verify pipeline.yaml",
      "  txn verify --source --stream orders",
      ""
    })
final class VerifyCommand implements TxnCommand.Action {
  @Mixin private TargetOption targetOption = new TargetOption();

  @Option(
      names = "--source",
      description = "Compare each keyed output with the source database as it is now, key by key.")
  private boolean source;

  @Option(
      names = "--stream",
      paramLabel = "NAME",
      description = "With --source: compare only this stream. Repeat it for several.")
  private List<String> streams = new ArrayList<>();

  @Override
  public int execute(Invocation invocation, Console console) {
    if (!source && !streams.isEmpty()) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE,
          "--stream goes with --source",
          "add --source, or leave --stream out");
    }
    TargetOption.Loaded loaded = targetOption.load(invocation, console);
    return source ? compareWithSource(loaded, console) : compareWithLog(loaded, console);
  }

  private int compareWithSource(TargetOption.Loaded loaded, Console console) {
    SourceProofText text = new SourceProofText();
    VerifySource.Result result =
        VerifySource.execute(
            loaded.pipeline(),
            loaded.context(),
            streams,
            console.isJson()
                ? difference -> console.report(Console.event("difference", difference))
                : text::add);
    console.reportSuccess(
        "verified_source", result, text.describe(result, targetOption.argument()));
    return result.countDifferences() == 0 && result.unjudged().isEmpty()
        ? ExitCodes.DONE
        : ExitCodes.DIFFERENCE;
  }

  private int compareWithLog(TargetOption.Loaded loaded, Console console) {
    Verify.Result result = Verify.execute(loaded.pipeline(), loaded.context());
    List<String> lines = new ArrayList<>();
    result
        .differences()
        .forEach(
            each ->
                lines.add(
                    "transaction "
                        + each.txid()
                        + ": "
                        + (each.output() == null ? "" : "output \"" + each.output() + "\" ")
                        + each.message()));
    lines.add(
        result.pipeline()
            + ": "
            + TextFormat.count(result.transactions(), "transaction")
            + " verified, "
            + TextFormat.count(result.differences().size(), "difference")
            + "."
            + (result.lacking() == 0
                ? ""
                : " Outputs may lack "
                    + TextFormat.count(result.lacking(), "skipped transaction")
                    + ".")
            + (result.beyondReplay() == 0
                ? ""
                : " The input of "
                    + TextFormat.count(result.beyondReplay(), "transaction")
                    + " is in neither the source nor a kept copy."));
    result
        .leftOut()
        .forEach(
            what ->
                lines.add(
                    "  Not examined: "
                        + Character.toLowerCase(what.charAt(0))
                        + what.substring(1)));
    if (result.hasExtraRows()) {
      lines.add(
          "txn adopt"
              + targetOption.argument()
              + " --remove-extra removes the rows that the log does not know, and --keep-extra"
              + " accepts them.");
    } else if (!result.differences().isEmpty()) {
      lines.add(describeRepair(result.differences()));
    }
    console.reportSuccess("verified", result, lines);
    return result.differences().isEmpty() ? ExitCodes.DONE : ExitCodes.DIFFERENCE;
  }

  private String describeRepair(List<Verify.Difference> differences) {
    String replay = "txn replay" + targetOption.argument() + " --txid ";
    long first = differences.stream().mapToLong(Verify.Difference::txid).min().orElseThrow();
    String ofOutputs = replay + first + ".. puts the outputs right.";
    return differences.stream()
        .filter(each -> each.output() == null)
        .map(Verify.Difference::txid)
        .min(Long::compare)
        .map(
            txid ->
                "If the source has changed, "
                    + replay
                    + txid
                    + " --refetch takes it as it is now. Otherwise "
                    + ofOutputs)
        .orElse(ofOutputs);
  }
}
