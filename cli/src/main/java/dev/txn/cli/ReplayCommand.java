package dev.txn.cli;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Replay;
import dev.txn.engine.operation.Target;
import dev.txn.engine.support.Json;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import tools.jackson.databind.node.ObjectNode;

/** {@code txn replay}. */
@Command(
    name = "replay",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Reads a past transaction again, and gives it to the outputs that lack it.",
      "",
      "  txn replay --txid 3",
      ""
    })
final class ReplayCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Option(names = "--txid", required = true, paramLabel = "N", description = "The transaction.")
  private @Nullable Long txid;

  @Option(
      names = "--print",
      description = "Print its input rows as JSON Lines, and change nothing.")
  private boolean print;

  @Override
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, false);
    Host host = narrator.host(invocation);
    Replay replay = new Replay(narrator.follow(Target.find(host, target).pipeline()), host);
    Replay.Result result =
        print ? replay.print(requireNonNull(txid)) : replay.deliver(requireNonNull(txid));
    if (console.isJson()) {
      console.report(Console.event("replayed").setAll((ObjectNode) Json.tree(result)));
    } else {
      console.report(
          result.pipeline()
              + ": transaction "
              + result.txid()
              + ": input unchanged ("
              + Words.records(result.records(), result.rejected())
              + ")");
      result
          .outputs()
          .forEach(output -> console.report("  " + output.name() + ": " + describe(output)));
    }
    return !result.foundDifference()
        ? ExitCodes.DONE
        : console.failure(
            result.pipeline(),
            new TxnException(
                Fault.SOURCE_CHANGED,
                "an output holds other rows for transaction "
                    + result.txid()
                    + " than the pipeline now gives. Nothing was changed.",
                "to replace them, move what that output has of this transaction away, and replay"
                    + " again"));
  }

  private static String describe(Replay.OutputResult output) {
    String rows = Words.count(output.rows(), "row");
    return switch (output.finding()) {
      case UNCHANGED -> "has these rows already (" + rows + ")";
      case DELIVERED ->
          "delivered "
              + rows
              + (output.sameAsCommitted() ? "" : ", which it did not get in this form before");
      case LACKING -> "lacks its " + rows;
      case LEFT_ALONE -> "left alone, since it cannot be read back";
      case DIFFERS ->
          "holds "
              + (output.rowsHeld() == null
                  ? "something unreadable"
                  : Words.count(output.rowsHeld(), "row"))
              + " in place of today's "
              + rows
              + ", since "
              + (output.sameAsCommitted()
                  ? "it was changed after the commit"
                  : "the pipeline has changed, or its SQL does not give the same rows twice");
    };
  }
}
