package dev.txn.cli.inspect;

import static dev.txn.cli.text.TextFormat.field;

import dev.txn.api.settings.ByteSize;
import dev.txn.cli.text.TextFormat;
import dev.txn.engine.model.Reject;
import dev.txn.engine.model.Status;
import dev.txn.engine.operation.inspect.Inspect;
import dev.txn.engine.operation.inspect.TransactionView;
import dev.txn.engine.support.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Renders one transaction in full, with its rejects, for {@code txn inspect --txid}. */
public final class TransactionText {
  private static final int MAX_REJECT_LENGTH = 300;

  private TransactionText() {}

  public static List<String> lines(Inspect.Report report) {
    TransactionView transaction = report.transactions().get(0);
    List<String> lines = new ArrayList<>();
    lines.add(field("transaction", transaction.txid() + " of " + report.pipeline()));
    lines.add(
        field(
            "status",
            transaction.status() + ", " + TextFormat.count(transaction.attempts(), "attempt")));
    lines.add(field("planned at", TextFormat.time(transaction.time())));
    Optional.ofNullable(transaction.finishedAt())
        .ifPresent(at -> lines.add(field("finished at", TextFormat.time(at))));
    Optional.ofNullable(transaction.error()).ifPresent(error -> lines.add(field("error", error)));
    lines.add(field("metadata", Json.text(transaction.metadata())));
    Optional.ofNullable(transaction.digest())
        .ifPresent(
            digest ->
                lines.add(
                    field(
                        "input",
                        TextFormat.records(transaction.records(), transaction.rejected())
                            + TextFormat.duplicates(transaction.duplicates())
                            + ", "
                            + digest)));
    transaction
        .inputs()
        .forEach(
            part -> lines.add(field("", part.name() + " (" + new ByteSize(part.bytes()) + ")")));
    transaction
        .streams()
        .forEach(
            (name, stream) ->
                lines.add(
                    field(
                        "stream",
                        name
                            + ": "
                            + TextFormat.records(stream.records(), stream.rejected())
                            + (stream.complete() ? ", complete" : ""))));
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
                            + TextFormat.count(share.rows(), "row")
                            + ", "
                            + describeDelivery(share, transaction.status()))));
    for (Reject reject : report.rejects()) {
      lines.add(field("rejected", reject.source() + ":" + reject.line() + ": " + reject.reason()));
      lines.add(field("", TextFormat.shortened(reject.raw(), MAX_REJECT_LENGTH)));
    }
    if (report.rejects().size() < transaction.rejected()) {
      lines.add(
          "These are the first " + report.rejects().size() + " rejects; --all shows every one.");
    }
    return lines;
  }

  private static String describeDelivery(TransactionView.Share share, Status status) {
    if (share.delivered()) {
      return share.outdated() ? "delivered from an older version of the input" : "delivered";
    }
    return status == Status.RETRACTED ? "taken back" : "not known to be delivered";
  }
}
