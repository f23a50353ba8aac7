package dev.txn.cli;

import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Target;
import dev.txn.engine.pipeline.Pipeline;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The parameter TARGET, and the help options, which nearly every command has. */
@Command(mixinStandardHelpOptions = true, versionProvider = TxnCommand.Version.class)
final class Aim {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  /** A loaded pipeline, and the host that tells the user of what happens to it. */
  record Loaded(Pipeline pipeline, Host host) {}

  /** For a command that writes no rows, so that its report stays on standard output. */
  Loaded load(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, true);
    return load(narrator, narrator.hostThatOnlyLooks(invocation));
  }

  Loaded load(Narrator narrator, Host host) {
    return new Loaded(narrator.follow(Target.find(host, target).pipeline()), host);
  }

  /** For a command that needs only the state, and so none of the pipeline's secrets. */
  Target find(Invocation invocation, Console console) {
    return Target.find(new Narrator(console, true).hostThatOnlyLooks(invocation), target);
  }

  void pointAt(Path typed) {
    target = typed;
  }

  /** As it would be typed after another command. */
  String argument() {
    return Words.argument(target);
  }
}
