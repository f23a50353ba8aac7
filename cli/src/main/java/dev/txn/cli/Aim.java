package dev.txn.cli;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.console.Narrator;
import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Target;
import dev.txn.engine.pipeline.Pipeline;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The parameter TARGET, and the help options, which nearly every command has. */
@Command(mixinStandardHelpOptions = true, versionProvider = VersionProvider.class)
class Aim {
  static final String DESCRIPTION =
      "A pipeline file or a state folder. Default: $TXN_PIPELINE, ./pipeline.yaml, or the only"
          + " pipeline file here.";

  @Parameters(arity = "0..1", paramLabel = "TARGET", description = Aim.DESCRIPTION)
  private @Nullable Path target;

  /** The same for a command that takes the lock, and so may wait for it. */
  static final class OfWriter extends Aim {
    @Option(
        names = "--wait",
        paramLabel = "D",
        description =
            "If another txn holds the lock, wait up to this long, such as 10m, before the exit with"
                + " 75.")
    private Duration patience = Duration.ZERO;

    @Override
    Duration patience() {
      return patience;
    }
  }

  /** A loaded pipeline, and the host that tells the user of what happens to it. */
  record Loaded(Pipeline pipeline, Host host) {}

  /** For a command that writes no rows, so that its report stays on standard output. */
  Loaded load(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console);
    return load(narrator, narrator.hostThatOnlyLooks(invocation));
  }

  Loaded load(Narrator narrator, Host host) {
    return new Loaded(
        narrator.follow(Target.find(host, target).pipeline(), argument()),
        host.waitingUpTo(patience()));
  }

  /** For a command that needs only the state, and so none of the pipeline's secrets. */
  Target find(Invocation invocation, Console console) {
    return Target.find(
        new Narrator(console).hostThatOnlyLooks(invocation).waitingUpTo(patience()), target);
  }

  Duration patience() {
    return Duration.ZERO;
  }

  Optional<Path> typed() {
    return Optional.ofNullable(target);
  }

  void pointAt(Path typed) {
    target = typed;
  }

  /** As it would be typed after another command. */
  String argument() {
    return Words.argument(target);
  }
}
