package dev.txn.cli.metrics;

import dev.txn.api.Fault;
import dev.txn.api.TxnException;
import dev.txn.api.io.Durable;
import dev.txn.cli.console.Console;
import dev.txn.cli.console.Invocation;
import dev.txn.cli.option.TargetOption;
import dev.txn.engine.operation.inspect.Inspect;
import dev.txn.engine.operation.session.CommandTarget;
import dev.txn.engine.support.Ticker;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.IntSupplier;

/**
 * Writes the file of {@code --metrics}, in Prometheus's text format, for a collector such as
 * node_exporter.
 */
public final class MetricsFile {
  private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(15);

  /**
   * How long to wait for the source's backlog. No user is waiting, so a large listing gets more
   * time than in {@code txn inspect}.
   */
  private static final Duration BACKLOG_TIMEOUT = Duration.ofMinutes(1);

  private final Path file;
  private final TargetOption targetOption;
  private final Invocation invocation;
  private final Console console;
  private final Duration start = Ticker.SYSTEM.elapsed();
  private boolean hasEnded;
  private boolean hasWarned;

  public MetricsFile(Path file, TargetOption targetOption, Invocation invocation, Console console) {
    this.file = file;
    this.targetOption = targetOption;
    this.invocation = invocation;
    this.console = console;
  }

  /**
   * Executes {@code run} and then writes the file. If the run is endless, the file is also
   * refreshed while it runs. Returns the run's exit code.
   */
  @SuppressWarnings("FutureReturnValueIgnored") // The scheduled task ends with the executor.
  public int runAndWrite(IntSupplier run, boolean isEndless) {
    ScheduledExecutorService refresher = Executors.newSingleThreadScheduledExecutor();
    try {
      if (isEndless) {
        refresher.scheduleWithFixedDelay(
            () -> write(OptionalInt.empty()), 1, REFRESH_INTERVAL.toSeconds(), TimeUnit.SECONDS);
      }
      int exitCode = run.getAsInt();
      write(OptionalInt.of(exitCode));
      return exitCode;
    } finally {
      refresher.shutdown();
    }
  }

  private synchronized void write(OptionalInt exitCode) {
    if (hasEnded) {
      return;
    }
    hasEnded = exitCode.isPresent();
    try {
      replaceWith(renderMetrics(exitCode));
    } catch (IOException e) {
      if (!hasWarned) {
        console.warning(
            TxnException.of(Fault.PERMANENT, "cannot write the metrics", e).getMessage(),
            "--metrics takes a file in a folder that this user may write to");
      }
      hasWarned = true;
    }
  }

  private String renderMetrics(OptionalInt exitCode) {
    Duration taken = Ticker.SYSTEM.elapsed().minus(start);
    PrometheusMetrics metrics = readStateMetrics();
    exitCode.ifPresent(
        code -> metrics.add("run_exit_code", "The exit code of the last run.", code));
    metrics.add(
        "run_duration_seconds",
        "How long that run took, or has taken so far.",
        BigDecimal.valueOf(taken.toMillis(), 3));
    metrics.addTime(
        "updated_timestamp_seconds", "When this file was written.", Ticker.SYSTEM.now());
    return metrics.toString();
  }

  /**
   * Returns the state's metrics, or none if the state cannot be read. The run itself has already
   * reported that failure.
   */
  private PrometheusMetrics readStateMetrics() {
    String name =
        targetOption.givenPath().map(Path::toString).orElse(invocation.workingFolder().toString());
    try {
      CommandTarget target =
          targetOption.find(
              invocation,
              new Console(
                  Invocation.unattended(
                      invocation.workingFolder(),
                      Map.of(),
                      OutputStream.nullOutputStream(),
                      OutputStream.nullOutputStream()),
                  false,
                  false));
      name = target.likelyHome().name();
      return PrometheusMetrics.of(
          Inspect.execute(target, null, false, null, null, BACKLOG_TIMEOUT));
    } catch (TxnException | UncheckedIOException e) {
      return new PrometheusMetrics(name);
    }
  }

  private void replaceWith(String text) throws IOException {
    // Refuse anything but a plain file: the rename would replace a link, a device, or the log
    // behind /dev/stdout.
    Path named = file.normalize();
    boolean isStream =
        named.startsWith("/proc") || (named.startsWith("/dev") && !named.startsWith("/dev/shm"));
    if (isStream || (Files.exists(file, LinkOption.NOFOLLOW_LINKS) && !Files.isRegularFile(file))) {
      throw new IOException(file + " is not a plain file");
    }
    Path real = Files.exists(file) ? file.toRealPath() : file;
    Path hidden = real.resolveSibling("." + real.getFileName() + "." + UUID.randomUUID());
    try {
      Durable.sync(Files.writeString(hidden, text, StandardOpenOption.CREATE_NEW));
      Files.move(hidden, real, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(hidden);
    }
  }
}
