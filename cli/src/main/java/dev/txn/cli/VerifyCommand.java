package dev.txn.cli;

import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Target;
import dev.txn.engine.operation.Verify;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code txn verify}. */
@Command(
    name = "verify",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Holds the log against itself, the inputs and the outputs, and changes nothing.",
      "",
      "  txn verify pipeline.yaml",
      ""
    })
final class VerifyCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Override
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, true);
    Host host = narrator.hostThatOnlyLooks(invocation);
    Verify.Result result =
        Verify.execute(narrator.follow(Target.find(host, target).pipeline()), host);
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
            + Words.count(result.transactions(), "transaction")
            + " verified, "
            + Words.count(result.differences().size(), "difference")
            + "."
            + (result.skipped() == 0
                ? ""
                : " Outputs may lack the " + Words.number(result.skipped()) + " that were skipped.")
            + (result.beyondReplay() == 0
                ? ""
                : " The input of "
                    + Words.number(result.beyondReplay())
                    + " is no longer to be had."));
    if (!result.differences().isEmpty()) {
      lines.add(
          "txn replay"
              + Words.argument(target)
              + " --txid N puts an output right; with --accept-changed it takes a changed input.");
    }
    console.done("verified", result, lines);
    return result.differences().isEmpty() ? ExitCodes.DONE : ExitCodes.DIFFERENCE;
  }
}
