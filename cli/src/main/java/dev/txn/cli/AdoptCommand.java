package dev.txn.cli;

import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Adopt;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Target;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code txn adopt}. */
@Command(
    name = "adopt",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Accepts the outputs as they now are, after naming what may be missing or repeated.",
      "",
      "  txn adopt pipeline.yaml",
      ""
    })
final class AdoptCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Mixin private Consent consent = new Consent();

  @Override
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, true);
    Host host = narrator.hostThatOnlyLooks(invocation);
    Adopt.Result result =
        Adopt.execute(
            narrator.follow(Target.find(host, target).pipeline()),
            host,
            consent.of(invocation, console));
    List<String> lines = new ArrayList<>(result.consequences());
    lines.add(
        result.pipeline()
            + (lines.isEmpty()
                ? ": the state and the outputs agree; there is nothing to adopt."
                : ": adopted. Next: txn run" + Words.argument(target)));
    return console.done("adopted", result, lines);
  }
}
