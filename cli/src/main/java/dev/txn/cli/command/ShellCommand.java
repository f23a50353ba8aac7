package dev.txn.cli.command;

import static java.util.Objects.requireNonNull;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.shell.Shell;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** Parses the arguments of {@code txn shell}, and starts the shell. */
@Command(
    name = "shell",
    header = {
      "Takes commands and SQL, at a prompt or from a script.",
      "",
      "  txn shell pipeline.yaml",
      "  txn shell < report.txn",
      ""
    })
final class ShellCommand implements TxnCommand.Action {
  @Mixin private TargetOption targetOption = new TargetOption();
  @Spec private @Nullable CommandSpec spec;

  @Override
  public int execute(Invocation invocation, Console console) {
    Invocation aimed = invocation;
    if (targetOption.givenPath().isPresent()) {
      // A wrong target is refused at once. With none, there may be no pipeline until "init".
      targetOption.find(invocation, console);
      aimed = invocation.withVariable("TXN_PIPELINE", targetOption.givenPath().get().toString());
    }
    List<String> inherited =
        Stream.of("--json", "--debug")
            .filter(flag -> Boolean.TRUE.equals(requireNonNull(spec).findOption(flag).getValue()))
            .toList();
    return new Shell(
            aimed, console, TxnCommand.parser().getCommandSpec(), inherited, TxnCommand::execute)
        .run();
  }
}
