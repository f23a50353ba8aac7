package dev.txn.cli.option;

import dev.txn.engine.operation.session.CommandContext;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.spark.SparkCluster;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option {@code --spark}. */
public final class SparkOption {
  @Option(
      names = "--spark",
      paramLabel = "MASTER",
      description = "Run the attempts on this Spark master, with the Spark 4 in $SPARK_HOME.")
  private @Nullable String master;

  public @Nullable String master() {
    return master;
  }

  /**
   * Runs {@code work} with a context that runs attempts on Spark if {@code --spark} was given, and
   * in this process otherwise.
   */
  public <T> T run(Pipeline pipeline, CommandContext context, Function<CommandContext, T> work) {
    if (master == null) {
      return work.apply(context);
    }
    try (SparkCluster cluster = SparkCluster.connect(pipeline, context, master)) {
      return work.apply(context.withProcessorFactory(cluster));
    }
  }
}
