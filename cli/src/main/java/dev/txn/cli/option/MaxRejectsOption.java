package dev.txn.cli.option;

import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.RejectLimit;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --max-rejects}. */
public final class MaxRejectsOption {
  @Option(
      names = "--max-rejects",
      paramLabel = "N",
      description =
          "For this command only, store up to N (or N%%) bad records of each transaction as"
              + " rejects, and go on.")
  private @Nullable RejectLimit maxRejects;

  public Pipeline applyTo(Pipeline pipeline) {
    return maxRejects == null
        ? pipeline
        : pipeline.withPolicy(pipeline.policy().rejectingUpTo(maxRejects));
  }
}
