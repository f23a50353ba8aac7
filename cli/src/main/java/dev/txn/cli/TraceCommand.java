package dev.txn.cli;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.engine.operation.Selection;
import dev.txn.engine.operation.Trace;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code txn trace}. */
@Command(
    name = "trace",
    header = {
      "Finds which transaction, file and line carried some records.",
      "",
      "  txn trace --where \"order_id = 1042\" --since 3d",
      ""
    })
final class TraceCommand implements TxnCommand.Action {
  @Mixin private Aim aim = new Aim();

  @Option(
      names = "--where",
      required = true,
      paramLabel = "EXPR",
      description = "A condition in SQL, over the columns of the batch.")
  private String condition = "";

  @Mixin private Choice choice = new Choice();
  @Mixin private RowDisplay display = new RowDisplay();

  @Override
  public int execute(Invocation invocation, Console console) {
    Selection selection = choice.orAll();
    Aim.Loaded loaded = aim.load(invocation, console);
    return display.show(
        invocation,
        console,
        (encoding, out) ->
            Trace.execute(loaded.pipeline(), loaded.host(), selection, condition, encoding, out));
  }
}
