package dev.txn.cli.metrics;

import dev.txn.engine.operation.inspect.Inspect;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Renders one pipeline's metrics in Prometheus's text format. All are gauges, since a rewind lowers
 * the totals.
 */
final class PrometheusMetrics {
  private final StringBuilder text = new StringBuilder();
  private final String label;

  PrometheusMetrics(String pipeline) {
    label =
        "{pipeline=\""
            + pipeline.replace("\\", "\\\\").replace("\"", "\\\"").replace("\n", "\\n")
            + "\"}";
  }

  static PrometheusMetrics of(Inspect.Report report) {
    PrometheusMetrics metrics = new PrometheusMetrics(report.pipeline());
    metrics.addTime(
        "last_success_timestamp_seconds",
        "When a run last committed, or found nothing to do.",
        report.lastSuccess());
    metrics.addTime(
        "last_commit_timestamp_seconds",
        "When the newest transaction was committed.",
        report.lastCommit());
    metrics.add("last_committed_txid", "The newest committed transaction.", report.lastCommitted());
    metrics.add("committed_transactions", "Transactions that are committed.", report.committed());
    metrics.add("skipped_transactions", "Transactions that were given up.", report.skipped());
    metrics.add(
        "unfinished_transactions",
        "Transactions that are planned or prepared.",
        report.unfinished());
    metrics.add("records", "Good records in committed transactions.", report.records());
    metrics.add("rejected_records", "Bad records that were put aside.", report.rejected());
    metrics.add("state_bytes", "The size of the state folder.", report.diskBytes());
    Optional.ofNullable(report.backlog())
        .ifPresent(
            backlog ->
                metrics.add(
                    "backlog_" + backlog.unit(),
                    "What the source holds that is not planned yet.",
                    backlog.amount()));
    return metrics;
  }

  void add(String name, String help, Number value) {
    text.append(
        "# HELP txn_"
            + name
            + " "
            + help
            + "\n# TYPE txn_"
            + name
            + " gauge\ntxn_"
            + name
            + label
            + " "
            + value
            + "\n");
  }

  /**
   * Adds a timestamp. A null time is written as 0, so that an alert on the timestamp's age also
   * fires if the event never happened.
   */
  void addTime(String name, String help, @Nullable Instant time) {
    add(name, help, time == null ? 0 : time.getEpochSecond());
  }

  @Override
  public String toString() {
    return text.toString();
  }
}
