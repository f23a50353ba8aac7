package dev.txn.cli;

import dev.txn.api.output.Encoding;
import dev.txn.cli.text.Table;
import java.io.OutputStream;
import java.util.function.BiConsumer;
import picocli.CommandLine.Option;

/** The option {@code --csv}, and the choice between a table, CSV and JSON Lines. */
final class RowDisplay {
  @Option(names = "--csv", description = "Write CSV, as is done anyway away from a terminal.")
  private boolean csv;

  int show(Invocation invocation, Console console, BiConsumer<Encoding, OutputStream> rows) {
    if (console.isJson() || csv || invocation.terminal() == null) {
      rows.accept(console.isJson() ? Encoding.JSONL : Encoding.CSV, invocation.out());
    } else {
      Table table = new Table();
      rows.accept(Encoding.JSONL, table);
      table.lines().forEach(console::report);
    }
    return ExitCodes.DONE;
  }
}
