package dev.txn.cli.option;

import dev.txn.api.output.Encoding;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.text.FirstRowsCollector;
import java.io.OutputStream;
import java.util.function.BiConsumer;
import picocli.CommandLine.Option;

/** The option {@code --csv}, and the choice between a table, CSV and JSON Lines. */
public final class CsvOption {
  @Option(
      names = "--csv",
      description = "Write CSV. That is the default when standard output is not a terminal.")
  private boolean csv;

  public int printRows(
      Invocation invocation, Console console, BiConsumer<Encoding, OutputStream> rows) {
    if (console.isJson() || csv || !invocation.terminal().stdoutIsTerminal()) {
      rows.accept(console.isJson() ? Encoding.JSONL : Encoding.CSV, console.outputForRows());
    } else {
      FirstRowsCollector first = new FirstRowsCollector();
      rows.accept(Encoding.JSONL, first);
      first.lines(invocation.terminal().width().getAsInt()).forEach(console::report);
    }
    return ExitCodes.DONE;
  }
}
