package dev.txn.cli;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.engine.log.StateFolder;
import dev.txn.engine.operation.Inspect;
import dev.txn.engine.operation.Target;
import dev.txn.engine.support.Json;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code txn inspect}. */
@Command(
    name = "inspect",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    customSynopsis = "txn inspect [state] [TARGET] [--txid N] [--all] [--json]",
    header = {
      "Shows a pipeline's progress and transactions, also while it runs.",
      "",
      "  txn inspect pipeline.yaml",
      ""
    })
final class InspectCommand implements TxnCommand.Action {
  private static final Path KEYWORD = Path.of("state");

  @Parameters(arity = "0..2", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private List<Path> words = new ArrayList<>();

  @Option(
      names = "--txid",
      paramLabel = "N",
      description = "Show this transaction in full, with its rejects.")
  private @Nullable Long txid;

  @Option(
      names = "--all",
      description = "Show every transaction, or every reject, and not only 20.")
  private boolean all;

  @Override
  public int execute(Invocation invocation, Console console) {
    Inspect.Report report =
        Inspect.execute(
            Target.find(new Narrator(console, true).host(invocation), target(invocation)),
            txid,
            all);
    if (console.isJson()) {
      console.report(Json.text(report));
    } else {
      (txid == null ? InspectText.overview(report) : InspectText.detail(report))
          .forEach(console::report);
    }
    return ExitCodes.DONE;
  }

  /** The word "state" alone is the keyword, unless a state has that very name. */
  private @Nullable Path target(Invocation invocation) {
    if (words.size() == 2 && !words.get(0).equals(KEYWORD)) {
      throw new TxnException(
          Fault.WRONG_USAGE, "inspect takes one target, and got two", "see txn inspect --help");
    }
    boolean keywordAlone =
        words.equals(List.of(KEYWORD))
            && !new StateFolder(invocation.workingFolder().resolve(KEYWORD)).exists();
    return words.isEmpty() || keywordAlone ? null : words.get(words.size() - 1);
  }
}
