package dev.txn.cli.option;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --stream}, of a command that reports. */
public final class StreamOption {
  @Option(names = "--stream", paramLabel = "NAME", description = "Show only this stream.")
  private @Nullable String name;

  public @Nullable String name() {
    return name;
  }
}
