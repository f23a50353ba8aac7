package dev.txn.cli;

import static java.util.Objects.requireNonNullElse;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.cli.text.Words;
import dev.txn.engine.operation.Host;
import dev.txn.engine.operation.OutputStanding;
import dev.txn.engine.operation.Replay;
import dev.txn.engine.operation.Selection;
import dev.txn.engine.operation.Target;
import dev.txn.engine.sql.RowDifference;
import dev.txn.engine.support.Durations;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code txn replay}. */
@Command(
    name = "replay",
    mixinStandardHelpOptions = true,
    versionProvider = TxnCommand.Version.class,
    header = {
      "Reads past transactions again, and brings the outputs up to date.",
      "",
      "  txn replay --txid 3",
      "  txn replay --txid 40.. --dry-run",
      ""
    })
final class ReplayCommand implements TxnCommand.Action {
  @Parameters(arity = "0..1", paramLabel = "TARGET", description = TxnCommand.TARGET)
  private @Nullable Path target;

  @Option(names = "--txid", paramLabel = "N", description = "Such as 3, 3..7, 3.., 1,4 or last.")
  private @Nullable String txids;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      description =
          "Those planned at or after a date in UTC, a time with its offset, or so long ago, such as"
              + " 3d.")
  private @Nullable String since;

  @Option(names = "--until", paramLabel = "TIME", description = "Those planned before it.")
  private @Nullable String until;

  @Option(names = "--file", paramLabel = "NAME", description = "Those that read this file.")
  private @Nullable String file;

  @Option(names = "--output", paramLabel = "NAME", description = "Look at this output only.")
  private @Nullable String output;

  @Option(
      names = "--print",
      description = "Print the input's rows, or the output's, as JSON Lines, and change nothing.")
  private boolean print;

  @Option(names = "--dry-run", description = "Only compare.")
  private boolean dryRun;

  @Option(names = "--append", description = "Deliver to outputs that cannot be read back too.")
  private boolean append;

  @Option(names = "--accept-changed", description = "Take the source as it now is.")
  private boolean acceptChanged;

  @Mixin private Consent consent = new Consent();

  @Override
  public int execute(Invocation invocation, Console console) {
    Selection selection = new Selection(txids, time(since), time(until), file);
    Narrator narrator = new Narrator(console, false);
    Host host = dryRun ? narrator.hostThatOnlyLooks(invocation) : narrator.host(invocation);
    Replay replay =
        new Replay(
            narrator.follow(Target.find(host, target).pipeline()),
            host,
            selection,
            new Replay.Options(output, dryRun, append, acceptChanged));
    List<Replay.Result> results =
        print
            ? replay.print()
            : replay.deliver(
                compared -> show("compared", consent.isGiven() ? List.of() : compared, console),
                consent.of(invocation, console));
    show(dryRun ? "compared" : "replayed", results, console);
    if (dryRun && !console.isJson()) {
      console.report("Nothing was changed.");
    }
    return results.stream().anyMatch(Replay.Result::foundDifference)
        ? ExitCodes.DIFFERENCE
        : ExitCodes.DONE;
  }

  private static void show(String type, List<Replay.Result> results, Console console) {
    for (Replay.Result result : results) {
      List<String> lines =
          new ArrayList<>(
              List.of(
                  result.pipeline()
                      + ": transaction "
                      + result.txid()
                      + ": input "
                      + (result.inputChanged() ? "as it now is (" : "unchanged (")
                      + Words.records(result.records(), result.rejected())
                      + ")"));
      for (OutputStanding each : result.outputs()) {
        lines.add("  " + each.name() + ": " + describe(each, result.inputChanged()));
        RowDifference difference = each.difference();
        if (difference != null && each.finding() == OutputStanding.Finding.DIFFERS) {
          difference.someLost().forEach(row -> lines.add("    - " + row));
          difference.someGained().forEach(row -> lines.add("    + " + row));
        }
      }
      console.done(type, result, lines);
    }
  }

  private static String describe(OutputStanding output, boolean inputChanged) {
    String rows = Words.count(output.rows(), "row");
    RowDifference difference = output.difference();
    return switch (output.finding()) {
      case UNCHANGED -> "has these rows already (" + rows + ")";
      case LACKING ->
          "lacks " + Words.count(output.rows() - requireNonNullElse(output.rowsHeld(), 0L), "row");
      case DELIVERED, APPENDED ->
          "delivered "
              + Words.count(output.rows() - requireNonNullElse(output.rowsHeld(), 0L), "row");
      case REPLACED -> "replaced with " + rows;
      case LEFT_ALONE -> "left alone, since it cannot be read back; --append delivers all the same";
      case DIFFERS ->
          (difference == null
                  ? "would be replaced with " + rows
                  : "would lose "
                      + Words.count(difference.lost(), "row")
                      + " and gain "
                      + Words.number(difference.gained()))
              + ", since "
              + (output.sameAsCommitted()
                  ? "it was changed after the commit"
                  : inputChanged
                      ? "the input has changed"
                      : "the pipeline has changed, or its SQL does not give the same rows twice");
    };
  }

  private static @Nullable Instant time(@Nullable String text) {
    try {
      if (text == null) {
        return null;
      } else if (!text.contains("-")) {
        return Instant.now().minus(Durations.parse(text));
      }
      return text.contains("T")
          ? OffsetDateTime.parse(text).toInstant()
          : LocalDate.parse(text).atStartOfDay(ZoneOffset.UTC).toInstant();
    } catch (DateTimeException | IllegalArgumentException e) {
      throw new TxnException(
          Fault.WRONG_USAGE,
          "\"" + text + "\" is not a time",
          "write 2026-01-31, 2026-01-31T08:00:00+01:00, or how long ago, such as 3d",
          e);
    }
  }
}
