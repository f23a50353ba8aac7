package dev.txn.engine.process;

import java.time.Duration;
import java.util.Optional;

/** Runs attempts in the background. One thread calls all its methods. */
public interface Processor extends AutoCloseable {
  /** Starts an attempt, and returns at once. */
  void start(AttemptRequest request);

  /** Asks an attempt to end. Its outcome may still arrive, and the caller then ignores it. */
  void cancel(AttemptRequest request);

  /**
   * Waits for any attempt to end, and returns its outcome; empty if none ends within the given
   * time.
   */
  Optional<AttemptOutcome> await(Duration maxWait);

  /** Cancels the attempts that are still running. */
  @Override
  void close();
}
