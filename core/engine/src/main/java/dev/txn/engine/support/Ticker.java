package dev.txn.engine.support;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.locks.LockSupport;

/** Tells the time and sleeps. It is passed in so that a simulation can control time. */
public interface Ticker {
  /** The machine's time. */
  Ticker SYSTEM =
      new Ticker() {
        @Override
        public Instant now() {
          return Instant.now().truncatedTo(ChronoUnit.MICROS);
        }

        @Override
        public Duration elapsed() {
          return Duration.ofNanos(System.nanoTime());
        }

        @Override
        public void sleep(Duration duration) {
          LockSupport.parkNanos(duration.toNanos());
        }
      };

  /** The wall clock, to the microsecond. It can jump, so it is recorded but never waited on. */
  Instant now();

  /** Monotonic time since an arbitrary start, for timeouts and backoff. */
  Duration elapsed();

  /** Waits for up to {@code duration}. */
  void sleep(Duration duration);
}
