package dev.txn.cli.command;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.CsvOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.option.VersionProvider;
import dev.txn.engine.operation.inspect.QueryState;
import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.operation.session.CommandTarget;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Parses the arguments of {@code txn query}, and prints its result. */
@Command(
    name = "query",
    mixinStandardHelpOptions = true,
    versionProvider = VersionProvider.class,
    customSynopsis = "txn query [TARGET] SQL [--csv | --json]",
    header = {
      "Runs SQL over the state outputs, transactions, rejects and batch(N).",
      "",
      "  txn query 'select reason, count(*) from rejects group by all'",
      ""
    })
final class QueryCommand implements TxnCommand.Action {
  @Parameters(arity = "1..2", paramLabel = "[TARGET] SQL", description = TargetOption.DESCRIPTION)
  private List<String> words = new ArrayList<>();

  @Mixin private CsvOption display = new CsvOption();

  @Override
  public int execute(Invocation invocation, Console console) {
    CommandContext host = new ConsoleRunListener(console).hostThatOnlyLooks(invocation);
    CommandTarget target =
        CommandTarget.find(host, words.size() == 2 ? Path.of(words.get(0)) : null);
    String sql = words.get(words.size() - 1);
    return display.show(
        invocation,
        console,
        (encoding, out) -> QueryState.execute(target, host, sql, encoding, out));
  }
}
