package dev.txn.plugins.http;

import java.time.Duration;

/**
 * The time by which a request must be done, with all its waits for a rate limit.
 *
 * @param setting the words for the setting that has decided it
 */
record RequestDeadline(long startNanos, Duration allowed, String setting) {
  static final String OF_PIPELINE = "the pipeline's \"timeout\"";

  static RequestDeadline after(Duration allowed, String setting) {
    return new RequestDeadline(System.nanoTime(), allowed, setting);
  }

  boolean allows(Duration wait) {
    return wait.plusNanos(System.nanoTime() - startNanos).compareTo(allowed) < 0;
  }
}
