package dev.txn.engine.runtime;

import dev.txn.engine.model.Transaction;
import dev.txn.engine.support.ProgressMeter;
import org.jspecify.annotations.Nullable;

/** Hears what happens, each thing only after it is stored. */
public interface RunListener {
  RunListener DEAF =
      new RunListener() {
        @Override
        public void finished(Transaction transaction) {}

        @Override
        public void note(String message) {}

        @Override
        public void warning(String message, @Nullable String hint) {}
      };

  /** Who wants to know how reading goes on. */
  default ProgressMeter meter() {
    return ProgressMeter.NONE;
  }

  /** A transaction is committed, or skipped. */
  void finished(Transaction transaction);

  /** Something that the user should know, though nothing is wrong. */
  void note(String message);

  /** A note that even a quiet run shows. */
  default void announce(String message) {
    note(message);
  }

  /** Something needs attention but stops nothing. Any thread may call it. */
  void warning(String message, @Nullable String hint);
}
