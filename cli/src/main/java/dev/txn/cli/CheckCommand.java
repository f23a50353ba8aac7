package dev.txn.cli;

import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Check;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.Target;
import dev.txn.engine.pipeline.Pipeline;
import dev.txn.engine.pipeline.Problem;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** {@code txn check}. */
@Command(
    name = "check",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Finds what would stop a run, and says what each output is promised.",
      "",
      "  txn check pipeline.yaml",
      ""
    })
final class CheckCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Override
  public int execute(Invocation invocation, Console console) {
    Narrator narrator = new Narrator(console, true);
    Host host = narrator.hostThatOnlyLooks(invocation);
    Pipeline pipeline = narrator.follow(Target.find(host, target).pipeline());
    Check.Result result = Check.execute(pipeline, host);
    if (console.isJson()) {
      console.report(Console.event("checked", result));
      return ExitCodes.DONE;
    }
    for (Problem warning : result.warnings()) {
      console.remark(
          pipeline.file()
              + ":"
              + warning.place().line()
              + ":"
              + warning.place().column()
              + ": warning: "
              + warning.message(),
          warning.hint());
    }
    console.report(result.pipeline() + " is ready to run, in " + result.mode() + " mode.");
    console.report(
        "  columns: "
            + (result.columns().isEmpty()
                ? "not known until there is input to guess from, so the SQL is not checked"
                : Words.columns(result.columns())));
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
    console.report("Next: txn preview" + Words.argument(target));
    return ExitCodes.DONE;
  }
}
