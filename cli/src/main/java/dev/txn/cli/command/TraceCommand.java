package dev.txn.cli.command;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.CsvOption;
import dev.txn.cli.option.SelectionOptions;
import dev.txn.cli.option.StreamOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.engine.operation.inspect.Trace;
import dev.txn.engine.operation.session.TransactionSelector;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Parses the arguments of {@code txn trace}, and prints its result. */
@Command(
    name = "trace",
    header = {
      "Finds which transaction, file and line carried some records.",
      "",
      "  txn trace --where \"order_id = 1042\" --since 3d",
      ""
    })
final class TraceCommand implements TxnCommand.Action {
  @Mixin private TargetOption targetOption = new TargetOption();

  @Option(
      names = "--where",
      required = true,
      paramLabel = "EXPR",
      description = "A condition in SQL, over the columns of the batch.")
  private String condition = "";

  @Mixin private SelectionOptions selectionOptions = new SelectionOptions();
  @Mixin private StreamOption streamOption = new StreamOption();
  @Mixin private CsvOption csvOption = new CsvOption();

  @Override
  public int execute(Invocation invocation, Console console) {
    TransactionSelector selection = selectionOptions.selectorOrAll();
    TargetOption.Loaded loaded = targetOption.load(invocation, console);
    return csvOption.printRows(
        invocation,
        console,
        (encoding, out) ->
            Trace.execute(
                loaded.pipeline(),
                loaded.context(),
                selection,
                condition,
                streamOption.name(),
                encoding,
                out));
  }
}
