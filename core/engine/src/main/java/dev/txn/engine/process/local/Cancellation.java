package dev.txn.engine.process.local;

import java.util.ArrayList;
import java.util.List;

/** Collects the actions that cancel an attempt, and runs them if it is cancelled. */
final class Cancellation {
  private final List<Runnable> actions = new ArrayList<>();
  private boolean cancelled;

  synchronized void onCancel(Runnable action) {
    if (cancelled) {
      action.run();
    } else {
      actions.add(action);
    }
  }

  synchronized void cancel() {
    cancelled = true;
    actions.forEach(Runnable::run);
    actions.clear();
  }

  /** Drops the registered actions, and returns true unless the attempt was cancelled. */
  synchronized boolean finish() {
    actions.clear();
    return !cancelled;
  }
}
