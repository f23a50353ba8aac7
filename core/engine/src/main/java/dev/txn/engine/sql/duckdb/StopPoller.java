package dev.txn.engine.sql.duckdb;

import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

/** Cancels a connection's statements once the user has asked the command to stop. */
public final class StopPoller implements AutoCloseable {
  private static final long POLL_MILLIS = 50;

  private final ScheduledExecutorService thread = Executors.newSingleThreadScheduledExecutor();

  @SuppressWarnings("FutureReturnValueIgnored") // It ends with the executor.
  public StopPoller(SqlConnection database, BooleanSupplier stopRequested) {
    // The cancel is repeated, since DuckDB loses one that comes just before a statement starts.
    thread.scheduleWithFixedDelay(
        () -> {
          if (stopRequested.getAsBoolean()) {
            database.cancel();
          }
        },
        POLL_MILLIS,
        POLL_MILLIS,
        TimeUnit.MILLISECONDS);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }
}
