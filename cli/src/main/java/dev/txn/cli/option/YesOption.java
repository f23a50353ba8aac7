package dev.txn.cli.option;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.Tone;
import dev.txn.engine.operation.session.Confirmation;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --yes}. Without it, the user is asked to confirm at the terminal. */
public final class YesOption {
  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking. A script needs this flag, since nobody can be asked.")
  private boolean yes;

  public boolean isGiven() {
    return yes;
  }

  public Confirmation toConfirmation(Invocation invocation, Console console) {
    return consequences -> {
      Function<String, @Nullable String> answers = invocation.prompter();
      if (yes || answers == null || console.isJson()) {
        return yes;
      }
      consequences.forEach(line -> console.printToStderr(Tone.DOUBTFUL, line, null));
      return String.valueOf(answers.apply("Go ahead? [y/N] ")).strip().matches("(?i)y|yes")
          && !invocation.stopRequested().getAsBoolean();
    };
  }
}
