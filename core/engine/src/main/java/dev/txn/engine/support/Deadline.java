package dev.txn.engine.support;

import static java.util.Objects.requireNonNull;

import dev.txn.api.Fault;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Puts a time limit on a call that may block, such as a call to a plugin. */
public final class Deadline {
  private Deadline() {}

  /**
   * Does the work on a thread of its own. If the time runs out, that thread is interrupted and left
   * behind, so the work must change nothing.
   *
   * @return empty if the time has run out
   */
  public static <T> Optional<T> within(Duration limit, Callable<T> work) throws IOException {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task, "txn-deadline");
    thread.setDaemon(true);
    thread.start();
    try {
      return Optional.of(task.get(limit.toMillis(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException e) {
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new StoppedException();
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException io) {
        throw io;
      }
      throw e.getCause() instanceof RuntimeException unchecked
          ? unchecked
          : Failures.classify(requireNonNull(e.getCause()), Fault.PERMANENT);
    } finally {
      task.cancel(true);
    }
  }
}
