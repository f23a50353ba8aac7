package dev.txn.cli;

import dev.txn.api.output.Encoding;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.text.FirstRows;
import java.io.OutputStream;
import java.util.function.BiConsumer;
import picocli.CommandLine.Option;

/** The option {@code --csv}, and the choice between a table, CSV and JSON Lines. */
final class RowDisplay {
  @Option(names = "--csv", description = "Write CSV, as is done anyway away from a terminal.")
  private boolean csv;

  int show(Invocation invocation, Console console, BiConsumer<Encoding, OutputStream> rows) {
    if (console.isJson() || csv || !invocation.screen().hasOut()) {
      rows.accept(console.isJson() ? Encoding.JSONL : Encoding.CSV, console.outputForRows());
    } else {
      FirstRows first = new FirstRows();
      rows.accept(Encoding.JSONL, first);
      first.lines(invocation.screen().width().getAsInt()).forEach(console::report);
    }
    return ExitCodes.DONE;
  }
}
