package dev.txn.cli;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.Narrator;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.LogQuery;
import dev.txn.engine.operation.Target;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code txn query}. */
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
  @Parameters(arity = "1..2", paramLabel = "[TARGET] SQL", description = Aim.DESCRIPTION)
  private List<String> words = new ArrayList<>();

  @Mixin private RowDisplay display = new RowDisplay();

  @Override
  public int execute(Invocation invocation, Console console) {
    Host host = new Narrator(console).hostThatOnlyLooks(invocation);
    Target target = Target.find(host, words.size() == 2 ? Path.of(words.get(0)) : null);
    String sql = words.get(words.size() - 1);
    return display.show(
        invocation, console, (encoding, out) -> LogQuery.execute(target, host, sql, encoding, out));
  }
}
