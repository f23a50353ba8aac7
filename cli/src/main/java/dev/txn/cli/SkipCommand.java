package dev.txn.cli;

import static java.util.Objects.requireNonNull;

import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Skip;
import dev.txn.engine.operation.Target;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code txn skip}. */
@Command(
    name = "skip",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Gives up the oldest unfinished transaction, so that runs can go on.",
      "",
      "  txn skip --txid 43",
      ""
    })
final class SkipCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Option(names = "--txid", required = true, paramLabel = "N", description = "The transaction.")
  private @Nullable Long txid;

  @Option(
      names = "--cursor",
      paramLabel = "NEXT",
      description = "Where to go on, if the coordinator is a cursor.")
  private @Nullable String cursor;

  @Mixin private Consent consent = new Consent();

  @Override
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, true);
    Host host = narrator.hostThatOnlyLooks(invocation);
    Skip.Result result =
        Skip.execute(
            narrator.follow(Target.find(host, target).pipeline()),
            host,
            requireNonNull(txid),
            cursor,
            consent.of(invocation, console));
    List<String> lines =
        new ArrayList<>(
            List.of(result.pipeline() + ": transaction " + result.txid() + " is skipped."));
    result.have().forEach(name -> lines.add("  " + name + ": has it"));
    result.lack().forEach(name -> lines.add("  " + name + ": lacks it"));
    result.inDoubt().forEach(name -> lines.add("  " + name + ": may have it"));
    lines.add("Next: txn run" + Words.argument(target));
    return console.done("gave_up", result, lines);
  }
}
