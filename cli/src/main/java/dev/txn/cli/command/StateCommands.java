package dev.txn.cli.command;

import static java.util.Objects.requireNonNull;

import dev.txn.api.settings.ByteSize;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.option.YesOption;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.maintenance.BackupAndRestore;
import dev.txn.engine.operation.maintenance.Prune;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The commands that handle the state folder as a whole. They need none of the pipeline's secrets.
 */
final class StateCommands {
  private StateCommands() {}

  @Command(
      name = "backup",
      header = {
        "Copies the whole state, also while a run is going on.",
        "",
        "  txn backup --to /backups/orders-monday",
        ""
      })
  static final class BackupCommand implements TxnCommand.Action {
    @Mixin private TargetOption targetOption = new TargetOption();

    @Option(
        names = "--to",
        required = true,
        paramLabel = "DIR",
        description = "A new or empty folder.")
    private @Nullable Path to;

    @Override
    public int execute(Invocation invocation, Console console) {
      BackupAndRestore.Result result =
          BackupAndRestore.backUp(
              targetOption.find(invocation, console),
              invocation.workingFolder().resolve(requireNonNull(to)));
      return console.reportSuccess(
          "backed_up",
          result,
          List.of(
              result.pipeline()
                  + ": the state up to transaction "
                  + result.lastCommitted()
                  + " is in "
                  + result.folder()));
    }
  }

  @Command(
      name = "restore",
      header = {
        "Puts a backup in the place of the state.",
        "",
        "  txn restore --from /backups/orders-monday",
        ""
      })
  static final class RestoreCommand implements TxnCommand.Action {
    @Mixin private TargetOption.OfWriter targetOption = new TargetOption.OfWriter();

    @Option(
        names = "--from",
        required = true,
        paramLabel = "DIR",
        description = "A folder that txn backup has written.")
    private @Nullable Path from;

    @Mixin private YesOption yesOption = new YesOption();

    @Override
    public int execute(Invocation invocation, Console console) {
      BackupAndRestore.Result result =
          BackupAndRestore.restore(
              targetOption.find(invocation, console),
              invocation.workingFolder().resolve(requireNonNull(from)),
              yesOption.toConfirmation(invocation, console));
      return console.reportSuccess(
          "restored",
          result,
          List.of(
              result.pipeline()
                  + ": restored up to transaction "
                  + result.lastCommitted()
                  + (result.setAside() == null
                      ? "."
                      : ". The state that was there is in " + result.setAside()),
              "Next: txn check"
                  + targetOption.argument()
                  + ", which tells whether the outputs have gone further."));
    }
  }

  @Command(
      name = "prune",
      header = {
        "Frees space by dropping kept input and undo. It works on a full disk.",
        "",
        "  txn prune --before 1000",
        ""
      })
  static final class PruneCommand implements TxnCommand.Action {
    @Mixin private TargetOption.OfWriter targetOption = new TargetOption.OfWriter();

    @Option(
        names = "--before",
        required = true,
        paramLabel = "N",
        description = "Drop what is kept of the transactions before this one.")
    private @Nullable Long before;

    @Mixin private YesOption yesOption = new YesOption();

    @Override
    public int execute(Invocation invocation, Console console) {
      Prune.Result result =
          Prune.execute(
              targetOption.find(invocation, console),
              requireNonNull(before),
              yesOption.toConfirmation(invocation, console));
      return console.reportSuccess(
          "pruned",
          result,
          List.of(
              "Dropped what was kept of "
                  + TextFormat.count(result.transactions(), "transaction")
                  + " ("
                  + new ByteSize(result.bytes())
                  + ")."));
    }
  }
}
