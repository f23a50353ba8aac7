package dev.txn.cli;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.engine.operation.Adopt;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** {@code txn adopt}. */
@Command(
    name = "adopt",
    header = {
      "Accepts the outputs as they now are, after naming what may be missing or repeated.",
      "",
      "  txn adopt pipeline.yaml",
      ""
    })
final class AdoptCommand implements TxnCommand.Action {
  @Mixin private Aim.OfWriter aim = new Aim.OfWriter();

  @Mixin private Consent consent = new Consent();

  @Override
  public int execute(Invocation invocation, Console console) {
    Aim.Loaded loaded = aim.load(invocation, console);
    Adopt.Result result =
        Adopt.execute(loaded.pipeline(), loaded.host(), consent.of(invocation, console));
    List<String> lines = new ArrayList<>(result.consequences());
    lines.add(
        result.pipeline()
            + (lines.isEmpty()
                ? ": the state and the outputs agree; there is nothing to adopt."
                : ": adopted. Next: txn run" + aim.argument()));
    return console.done("adopted", result, lines);
  }
}
