package dev.txn.cli;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.txn.api.settings.ByteSize;
import dev.txn.api.source.Unread;
import dev.txn.cli.text.Words;
import dev.txn.engine.log.Reject;
import dev.txn.engine.log.RunFailure;
import dev.txn.engine.log.Status;
import dev.txn.engine.operation.Inspect;
import dev.txn.engine.support.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Renders what {@code txn inspect} found, for people. */
final class InspectText {
  private static final int SHOWN_OF_AN_INPUT = 60;
  private static final int SHOWN_OF_A_LAG = 3;
  private static final int SHOWN_OF_A_REJECT = 300;

  private InspectText() {}

  static List<String> overview(Inspect.Report report) {
    if (report.id() == null) {
      return List.of(
          report.pipeline() + " has not run yet. Its state will be in " + report.state());
    }
    List<String> lines = new ArrayList<>();
    lines.add(
        field(
            "pipeline",
            report.pipeline()
                + " ("
                + report.mode()
                + ", "
                + (report.running() ? "running now" : "not running")
                + ")"));
    lines.add(field("state", report.state() + " (" + new ByteSize(report.diskBytes()) + ")"));
    lines.add(
        field(
            "last committed",
            report.lastCommitted() == 0 ? "none" : Long.toString(report.lastCommitted())));
    lines.add(
        field(
            "in all",
            Words.count(report.committed(), "transaction")
                + ", "
                + Words.records(report.records(), report.rejected())
                + (report.skipped() == 0 ? "" : "; " + Words.number(report.skipped()) + " skipped")
                + (report.retracted() == 0
                    ? ""
                    : "; " + Words.number(report.retracted()) + " retracted")
                + (report.unfinished() == 0
                    ? ""
                    : "; " + Words.number(report.unfinished()) + " unfinished")));
    Optional.ofNullable(report.lag()).ifPresent(lag -> lines.add(field("lag", describe(lag))));
    lines.addAll(reach(report));
    if (!report.guessedColumns().isEmpty()) {
      lines.add(field("columns", Words.columns(report.guessedColumns())));
    }
    for (Inspect.OutputView output : report.outputs()) {
      lines.add(
          field(
              "output",
              output.name()
                  + ": "
                  + output.type()
                  + (output.keys() != null
                      ? ", " + Words.count(output.keys(), "key")
                      : output.destination() == null ? "" : " in " + output.destination())
                  + (output.firstTxid() == 1 ? "" : ", from transaction " + output.firstTxid())));
    }
    RunFailure failure = report.lastError();
    if (failure != null) {
      lines.add(field("last error", Words.time(failure.at()) + " " + failure.message()));
      lines.add(
          field(
              "",
              "hint: " + requireNonNullElse(failure.hint(), "remove the cause, and run again")));
    }
    lines.addAll(table(report));
    return lines;
  }

  private static String describe(Unread lag) {
    String furthestBehind =
        lag.parts().entrySet().stream()
            .filter(part -> part.getValue() > 0)
            .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
            .limit(SHOWN_OF_A_LAG)
            .map(part -> Words.number(part.getValue()) + " in " + part.getKey())
            .collect(joining(", "));
    return (lag.unit() == Unread.Unit.BYTES
            ? new ByteSize(lag.amount()).toString()
            : Words.count(lag.amount(), "record"))
        + (furthestBehind.isEmpty() ? "" : "; most: " + furthestBehind);
  }

  private static List<String> reach(Inspect.Report report) {
    List<String> lines = new ArrayList<>();
    lines.add(
        field(
            "replay",
            report.keptFrom() == null
                ? "from the source"
                : "from kept input back to transaction "
                    + report.keptFrom()
                    + ", and before that from the source"));
    lines.add(
        field(
            "undo",
            report.undoFrom() == null ? "nothing" : "back to transaction " + report.undoFrom()));
    if (report.repair() != null) {
      lines.add(
          field(
              "repair",
              "a "
                  + report.repair()
                  + " is unfinished"
                  + (report.running() ? "" : "; txn run finishes it")));
    }
    return lines;
  }

  private static List<String> table(Inspect.Report report) {
    List<String> lines = new ArrayList<>();
    if (!report.transactions().isEmpty()) {
      lines.add("");
      lines.add(row("txid", "status", "attempts", "records", "rejected", "planned at", "input"));
    }
    for (Inspect.TransactionView each : report.transactions()) {
      lines.add(
          row(
              each.txid(),
              each.status(),
              each.attempts(),
              Words.number(each.records()),
              Words.number(each.rejected()),
              Words.time(each.time()),
              Words.shortened(brief(each.metadata()), SHOWN_OF_AN_INPUT)));
    }
    if (report.transactions().size()
        < report.committed() + report.skipped() + report.retracted() + report.unfinished()) {
      lines.add("These are the last " + report.transactions().size() + "; --all shows every one.");
    }
    return lines;
  }

  static List<String> detail(Inspect.Report report) {
    Inspect.TransactionView transaction = report.transactions().get(0);
    List<String> lines = new ArrayList<>();
    lines.add(field("transaction", transaction.txid() + " of " + report.pipeline()));
    lines.add(
        field(
            "status",
            transaction.status() + ", " + Words.count(transaction.attempts(), "attempt")));
    lines.add(field("planned at", Words.time(transaction.time())));
    Optional.ofNullable(transaction.finishedAt())
        .ifPresent(at -> lines.add(field("finished at", Words.time(at))));
    Optional.ofNullable(transaction.error()).ifPresent(error -> lines.add(field("error", error)));
    lines.add(field("metadata", Json.text(transaction.metadata())));
    Optional.ofNullable(transaction.digest())
        .ifPresent(
            digest ->
                lines.add(
                    field(
                        "input",
                        Words.records(transaction.records(), transaction.rejected())
                            + Words.duplicates(transaction.duplicates())
                            + ", "
                            + digest)));
    transaction
        .inputs()
        .forEach(
            part -> lines.add(field("", part.name() + " (" + new ByteSize(part.bytes()) + ")")));
    transaction
        .lookups()
        .forEach(lookup -> lines.add(field("lookup", lookup.name() + ", " + lookup.digest())));
    transaction
        .outputs()
        .forEach(
            share ->
                lines.add(
                    field(
                        "output",
                        share.name()
                            + ": "
                            + Words.count(share.rows(), "row")
                            + (share.delivered()
                                ? ", delivered"
                                : transaction.status() == Status.RETRACTED
                                    ? ", taken back"
                                    : ", not known to be delivered"))));
    for (Reject reject : report.rejects()) {
      lines.add(field("rejected", reject.source() + ":" + reject.line() + ": " + reject.reason()));
      lines.add(field("", Words.shortened(reject.raw(), SHOWN_OF_A_REJECT)));
    }
    if (report.rejects().size() < transaction.rejected()) {
      lines.add(
          "These are the first " + report.rejects().size() + " rejects; --all shows every one.");
    }
    return lines;
  }

  /**
   * Any coordinator's metadata in a few words: a list shows as the first value of its first item.
   */
  private static String brief(JsonNode metadata) {
    if (metadata.isArray() && !metadata.isEmpty()) {
      JsonNode first = metadata.get(0);
      return brief(first.isEmpty() ? first : first.iterator().next())
          + (first.has("from") && first.has("to")
              ? " from " + brief(first.get("from")) + " to " + brief(first.get("to"))
              : "")
          + (metadata.size() == 1 ? "" : " and " + (metadata.size() - 1) + " more");
    } else if (metadata.isObject()) {
      return metadata.properties().stream()
          .filter(entry -> !(entry.getValue().isArray() && entry.getValue().isEmpty()))
          .map(
              entry -> (metadata.size() == 1 ? "" : entry.getKey() + " ") + brief(entry.getValue()))
          .collect(joining(" "));
    }
    return metadata.isString() && !metadata.asString().isEmpty()
        ? metadata.asString()
        : metadata.toString();
  }

  private static String field(String name, String value) {
    return String.format(Locale.ROOT, "%-15s %s", name, value);
  }

  private static String row(Object... cells) {
    return String.format(Locale.ROOT, "%6s  %-9s  %8s  %11s  %8s  %-20s  %s", cells);
  }
}
