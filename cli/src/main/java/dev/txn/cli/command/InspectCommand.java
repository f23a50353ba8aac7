package dev.txn.cli.command;

import dev.txn.api.ErrorCode;
import dev.txn.api.TxnException;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.ConsoleRunListener;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.inspect.OverviewText;
import dev.txn.cli.inspect.TransactionText;
import dev.txn.cli.option.StreamOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.option.VersionProvider;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.inspect.Inspect;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.statedir.StateFolder;
import dev.txn.engine.support.Ticker;
import dev.txn.engine.support.json.Json;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Parses the arguments of {@code txn inspect}, and prints its result. */
@Command(
    name = "inspect",
    mixinStandardHelpOptions = true,
    versionProvider = VersionProvider.class,
    customSynopsis =
        "txn inspect [state] [TARGET] [--txid N] [--all] [--max-age D] [--stream NAME]",
    header = {
      "Shows whether a pipeline is healthy, and its transactions.",
      "",
      "  txn inspect pipeline.yaml",
      "  txn inspect --txid 43",
      "  txn inspect --max-age 2h --json",
      ""
    })
final class InspectCommand implements TxnCommand.Action {
  private static final Path KEYWORD = Path.of("state");

  @Parameters(arity = "0..2", paramLabel = "TARGET", description = TargetOption.DESCRIPTION)
  private List<Path> positionals = new ArrayList<>();

  @Option(
      names = "--txid",
      paramLabel = "N",
      converter = Txid.class,
      description = "Show one transaction in full, with its rejects: a txid, or last.")
  private @Nullable Long txid;

  @Option(
      names = "--all",
      description = "Show every transaction, or every reject, and not only 20.")
  private boolean all;

  @Option(
      names = "--max-age",
      paramLabel = "D",
      description = "Exit with 3 if no run has succeeded for this long, such as 2h.")
  private @Nullable Duration maxAge;

  @Mixin private StreamOption streamOption = new StreamOption();

  /** Parses a txid, or "last". */
  static final class Txid implements CommandLine.ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return text.equals("last") ? Long.valueOf(Inspect.LAST) : TxnCommand.parsePositiveLong(text);
    }
  }

  @Override
  public int execute(Invocation invocation, Console console) {
    Inspect.Report report =
        Inspect.execute(
            CommandTarget.find(
                new ConsoleRunListener(console).newContextWithoutRows(invocation),
                target(invocation)),
            txid,
            all,
            maxAge,
            streamOption.name(),
            Inspect.INTERACTIVE_TIMEOUT);
    if (console.isJson()) {
      console.report(Json.text(report));
    } else if (txid == null) {
      new OverviewText(
              report,
              Ticker.SYSTEM.now(),
              invocation.terminal(),
              TextFormat.targetArgument(target(invocation)))
          .lines()
          .forEach(console::report);
    } else {
      TransactionText.lines(report).forEach(console::report);
      if (report.isOlderThan(maxAge)) {
        console.warning("nothing has succeeded within --max-age", null);
      }
    }
    return report.isOlderThan(maxAge) ? ExitCodes.DIFFERENCE : ExitCodes.DONE;
  }

  /**
   * Returns the target argument, if any. A lone "state" is the optional keyword, unless a state
   * folder has that name.
   */
  private @Nullable Path target(Invocation invocation) {
    if (positionals.size() == 2 && !positionals.get(0).equals(KEYWORD)) {
      throw new TxnException(
          ErrorCode.WRONG_USAGE, "inspect takes one target, and got two", "see txn inspect --help");
    }
    boolean keywordAlone =
        positionals.equals(List.of(KEYWORD))
            && !new StateFolder(invocation.workingFolder().resolve(KEYWORD)).exists();
    return positionals.isEmpty() || keywordAlone ? null : positionals.get(positionals.size() - 1);
  }
}
