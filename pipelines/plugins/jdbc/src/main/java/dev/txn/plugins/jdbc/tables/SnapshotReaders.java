package dev.txn.plugins.jdbc.tables;

import dev.txn.api.PluginContext;
import dev.txn.plugins.jdbc.snapshot.SourceSnapshot;
import dev.txn.plugins.jdbc.snapshot.TableEntry;
import dev.txn.plugins.jdbc.sql.ConnectionSettings;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The connections of an emitter. They read tables side by side if the database can share a
 * snapshot.
 */
final class SnapshotReaders implements AutoCloseable {
  private static final int MAX_CONNECTIONS = 4;
  private final List<SourceSnapshot> all;

  /** Reads one table. */
  interface Reader {
    void read(SourceSnapshot snapshot) throws SQLException, IOException;
  }

  record Job(TableEntry table, Reader reader) {}

  SnapshotReaders(ConnectionSettings login, PluginContext context) {
    int count = Math.max(2, Math.min(MAX_CONNECTIONS, Runtime.getRuntime().availableProcessors()));
    all = Stream.generate(() -> SourceSnapshot.of(login, context)).limit(count).toList();
  }

  /** The connection that takes the snapshot. */
  SourceSnapshot leader() {
    return all.get(0);
  }

  /**
   * Runs the jobs in the snapshot that the leader has begun. The first failure ends all of them.
   */
  void runAll(List<Job> jobs) throws SQLException, IOException {
    Queue<Job> waiting = new ConcurrentLinkedQueue<>(jobs);
    AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();
    List<Thread> helpers = new ArrayList<>();
    Optional<String> exported = jobs.size() > 1 ? leader().export() : Optional.empty();
    for (int i = 1; exported.isPresent() && i < Math.min(all.size(), jobs.size()); i++) {
      SourceSnapshot helper = all.get(i);
      helpers.add(
          new Thread(
              () -> help(helper, exported.get(), waiting, failure), "txn-table-reader-" + i));
    }
    helpers.forEach(Thread::start);
    work(leader(), waiting, failure);
    awaitAll(helpers);
    Throwable first = failure.get();
    if (first instanceof IOException e) {
      throw e;
    } else if (first instanceof RuntimeException e) {
      throw e;
    } else if (first instanceof Error e) {
      throw e;
    }
  }

  /** Ends any call that a thread is blocked in. */
  void abort() {
    all.forEach(snapshot -> snapshot.database().abort());
  }

  @Override
  public void close() {
    all.forEach(SourceSnapshot::close);
  }

  private void help(
      SourceSnapshot helper,
      String exported,
      Queue<Job> waiting,
      AtomicReference<@Nullable Throwable> failure) {
    try {
      helper.join(exported);
      work(helper, waiting, failure);
      helper.end();
    } catch (SQLException e) {
      // The server may allow no more connections. The others then take this one's tables.
      helper.close();
    }
  }

  private void work(
      SourceSnapshot snapshot, Queue<Job> waiting, AtomicReference<@Nullable Throwable> failure) {
    for (Job job = waiting.poll(); job != null && failure.get() == null; job = waiting.poll()) {
      try {
        try {
          job.reader().read(snapshot);
          snapshot.releaseTables();
        } catch (SQLException e) {
          throw TableChooser.inTable(job.table().toString(), snapshot.translate(e));
        }
      } catch (IOException | RuntimeException | Error e) {
        if (failure.compareAndSet(null, e)) {
          abort();
        }
      }
    }
  }

  /** Waits even when interrupted, since no call on the collector may outlast the attempt. */
  private void awaitAll(List<Thread> helpers) {
    boolean wasInterrupted = false;
    for (Thread helper : helpers) {
      while (helper.isAlive()) {
        try {
          helper.join();
        } catch (InterruptedException e) {
          wasInterrupted = true;
          abort();
          helpers.forEach(Thread::interrupt);
        }
      }
    }
    if (wasInterrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
