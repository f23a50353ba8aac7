package dev.txn.cli;

import dev.txn.engine.operation.Confirmation;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --yes}, and the question that it answers. */
final class Consent {
  @Option(
      names = {"-y", "--yes"},
      description = "Go ahead without asking. Away from a terminal, nothing is changed without it.")
  private boolean yes;

  boolean isGiven() {
    return yes;
  }

  Confirmation of(Invocation invocation, Console console) {
    return consequences -> {
      Supplier<@Nullable String> terminal = invocation.terminal();
      if (yes || terminal == null || console.isJson()) {
        return yes;
      }
      consequences.forEach(line -> console.remark(line, null));
      console.remark("Go ahead? [y/N]", null);
      return String.valueOf(terminal.get()).strip().matches("(?i)y|yes")
          && !invocation.stopRequested().getAsBoolean();
    };
  }
}
