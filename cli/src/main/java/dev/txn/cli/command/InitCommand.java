package dev.txn.cli.command;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.init.Init;
import dev.txn.cli.option.VersionProvider;
import dev.txn.cli.text.TextFormat;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Parses the arguments of {@code txn init}, and prints its result. */
@Command(
    name = "init",
    mixinStandardHelpOptions = true,
    versionProvider = VersionProvider.class,
    header = {
      "Looks at some files, and writes a pipeline.yaml that turns them into Parquet.",
      "",
      "  txn init exports/",
      ""
    })
final class InitCommand implements TxnCommand.Action {
  @Parameters(
      arity = "1..*",
      paramLabel = "PATH",
      description = "A file, a folder or a glob; or several files of one folder.")
  private List<String> paths = new ArrayList<>();

  @Override
  public int execute(Invocation invocation, Console console) {
    ConsoleRunListener listener = new ConsoleRunListener(console);
    Init.Result result = Init.execute(paths, listener.newContextWithoutRows(invocation));
    if (console.isJson()) {
      console.report(Console.event("initialized", result));
    } else {
      result.doubts().forEach(doubt -> console.warning(doubt, null));
      console.report(
          "Wrote "
              + result.file()
              + ". It reads "
              + result.path()
              + " as "
              + result.emitter()
              + ", and writes Parquet to out/.");
      console.report("  columns: " + TextFormat.columns(result.columns()));
      console.report("Next: txn preview");
    }
    return ExitCodes.DONE;
  }
}
