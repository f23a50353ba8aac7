package dev.txn.engine.process;

import java.time.Duration;
import java.util.Optional;

/** Runs attempts in the background. One thread calls all its methods. */
public interface Processor extends AutoCloseable {
  /** Starts an attempt, and returns at once. */
  void start(WorkOrder order);

  /** Asks an attempt to end. Its outcome may still arrive, and the caller then ignores it. */
  void cancel(WorkOrder order);

  /** The next attempt to end, in any order; empty if none does within {@code patience}. */
  Optional<Outcome> await(Duration patience);

  /** Cancels what still runs. */
  @Override
  void close();
}
