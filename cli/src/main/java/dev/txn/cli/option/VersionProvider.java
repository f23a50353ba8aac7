package dev.txn.cli.option;

import static java.util.Objects.requireNonNullElse;

import picocli.CommandLine;

/** Answers {@code --version} with the version that the jar was built with. */
public final class VersionProvider implements CommandLine.IVersionProvider {
  @Override
  public String[] getVersion() {
    return new String[] {
      "txn "
          + requireNonNullElse(
              VersionProvider.class.getPackage().getImplementationVersion(), "(not packaged)")
    };
  }
}
