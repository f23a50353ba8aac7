package dev.txn.cli.command;

import dev.txn.cli.console.Console;
import dev.txn.cli.console.ExitCodes;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.SparkOption;
import dev.txn.cli.option.TargetOption;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.operation.inspect.Check;
import dev.txn.engine.operation.session.ColumnView;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.spark.ClusterObstacles;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** Parses the arguments of {@code txn check}, and prints its result. */
@Command(
    name = "check",
    header = {
      "Finds what would stop a run, and shows the guarantee of each output.",
      "",
      "  txn check pipeline.yaml",
      ""
    })
final class CheckCommand implements TxnCommand.Action {
  @Mixin private TargetOption targetOption = new TargetOption();
  @Mixin private SparkOption sparkOption = new SparkOption();

  @Override
  public int execute(Invocation invocation, Console console) {
    TargetOption.Loaded loaded = targetOption.load(invocation, console);
    Pipeline pipeline = loaded.pipeline();
    // Connecting checks the cluster, and warns of whatever keeps the pipeline from using all of it.
    Check.Result result =
        sparkOption.run(pipeline, loaded.context(), context -> Check.execute(pipeline, context));
    if (sparkOption.master() == null && pipeline.remoteConfig().spark() != null) {
      ClusterObstacles.findObstacles(pipeline, null)
          .forEach(
              obstacle ->
                  loaded.context().listener().warning(pipeline.secrets().mask(obstacle), null));
    }
    if (console.isJson()) {
      console.report(Console.event("checked", result));
      return ExitCodes.DONE;
    }
    result.warnings().forEach(warning -> console.reportProblem(pipeline.file(), warning, false));
    console.report(result.pipeline() + " is ready to run, in " + result.mode() + " mode.");
    if (result.streams().isEmpty()) {
      console.report("  columns: " + describe(result.columns()));
    }
    result
        .streams()
        .forEach(
            stream ->
                console.report(
                    "  stream "
                        + stream.name()
                        + TextFormat.key(stream.key())
                        + ": "
                        + describe(stream.columns())));
    result
        .outputs()
        .forEach(
            output ->
                console.report(
                    "  output "
                        + output.name()
                        + " ("
                        + output.type()
                        + "): "
                        + output.guarantee()));
    console.report("Next: txn preview" + targetOption.argument());
    return ExitCodes.DONE;
  }

  private static String describe(List<ColumnView> columns) {
    return columns.isEmpty()
        ? "not known until there is input to guess from, so the SQL is not checked"
        : TextFormat.columns(columns);
  }
}
